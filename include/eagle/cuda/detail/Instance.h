// An instantiated graph, with the host functions that it calls.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/HostCall.h>
#include <eagle/cuda/detail/Leaves.h>
#include <eagle/cuda/detail/Lifetime.h>
#include <eagle/cuda/detail/Owned.h>
#include <eagle/cuda/detail/Wait.h>
#include <eagle/cuda/stream/Stream.h>

#include <algorithm>
#include <atomic>
#include <forward_list>
#include <memory>
#include <optional>
#include <vector>

namespace eagle::cuda::detail {

template <class = void> class Instance : eagle::detail::Pinned {
public:
    /// Works on a clone of the graph, so the original may change or go.
    Instance(cudaGraph_t original, bool forDevice, std::string_view operation) {
        check(cudaGraphClone(graph_.out(), original), operation);
        if (auto calls = adoptHostCalls(graph_.get())) {
            calls_ = calls.get();
            kept_ = std::make_unique<Kept>(Kept{std::move(calls)});
        }
        const unsigned long long flags = forDevice ? cudaGraphInstantiateFlagDeviceLaunch : 0;
        check(cudaGraphInstantiate(exec_.out(), graph_.get(), flags), operation);
        if (forDevice) uploads_.emplace();
        publish();
    }

    ~Instance() {
        if (!kept_ || (launches_ == finished_ && !lent_)) return;
        // The release below comes some time after the launches, too late for one who has waited for them.
        if (!lent_) {
            for (HostCall& call : calls_->list) call.releaseAfter(static_cast<std::int64_t>(launches_));
        }
        retireCallsAfterLaunches();
    }

    bool isForDevice() const { return uploads_.has_value(); }
    const Lifetime& lifetime() const { return lifetime_; }

    /// The handle to patch, or to launch from the device.
    cudaGraphExec_t exec() const { return exec_.get(); }

    /// The handle for a caller who may launch it unseen.
    cudaGraphExec_t lend() {
        lent_ = true;
        return exec();
    }

    /// This instance's copy of a node of the original graph.
    cudaGraphNode_t find(cudaGraphNode_t original) const {
        cudaGraphNode_t node = nullptr;
        check(cudaGraphNodeFindInClone(&node, original, graph_.get()), "reading a graph");
        return node;
    }

    void launch(StreamRef stream, std::string_view operation) {
        mailbox_->stream = stream.identity();
        ++launches_;
        const cudaError_t status = cudaGraphLaunch(exec(), stream.get());
        if (status == cudaErrorStreamCaptureUnsupported) {
            ignore(status);
            knownCaptureFault = "a graph was launched on a stream that is being captured, which breaks that capture";
            fail(operation, knownCaptureFault);
        }
        check(status, operation);
    }

    /// Waits for the stream and for every launch so far, on any stream, then rethrows what a host function threw.
    void synchronize(StreamRef stream, std::string_view operation) {
        const std::uint64_t launches = launches_;
        if (launches != finished_ && mailbox_->stream != stream.identity() && !stream.isCapturing(operation)) {
            const RelaxedCapture relaxed;
            check(orderBehindLaunches(stream.get()), operation);
        }
        drain(stream, operation);
        finished_ = launches;
        Failures::pending().rethrow([&](const Mailbox& mailbox) {
            return mailbox.ofLauncher ? &mailbox == mailbox_.get() : mailbox.stream == stream.identity();
        });
    }

    /// Gives a child graph node the parameters of `work`. False if CUDA cannot patch the one into the other.
    bool replace(cudaGraphNode_t child, cudaGraph_t work) {
        const std::vector<Leaf> before = leavesOf({child});
        const std::vector<Leaf> after = leavesOf(nodesOf(work));
        if (!std::ranges::equal(before, after, {}, &Leaf::type, &Leaf::type)) return false;
        if (auto calls = adoptHostCalls(work)) keepAlive(work, std::move(calls), ClosureCollector::start());
        const RelaxedCapture relaxed;
        const cudaError_t status = cudaGraphExecChildGraphNodeSetParams(exec(), child, work);
        ignore(status);
        return status == cudaSuccess;
    }

    /// Kernels launch the copy on the GPU, so every change must be followed by this. Free for other graphs.
    void publish() const {
        if (!uploads_) return;
        const RelaxedCapture relaxed;
        check(cudaGraphUpload(exec(), uploads_->cuda()), "uploading a graph for launch from the device");
        check(cudaStreamSynchronize(uploads_->cuda()), "uploading a graph for launch from the device");
    }

private:
    struct Calls {
        std::forward_list<HostCall> list;
        // Carries their release. It goes with them: under compute-sanitizer, destroying a busy stream blocks.
        Owned<cudaStream_t, cudaStreamDestroy> stream;
    };

    // Points the library's host nodes at this instance's mailbox. Returns what they then need alive, or null.
    std::shared_ptr<Calls> adoptHostCalls(cudaGraph_t graph) const {
        auto calls = std::make_shared<Calls>();
        for (const Leaf& leaf : leavesOf(nodesOf(graph))) {
            if (leaf.type != cudaGraphNodeTypeHost) continue;
            cudaHostNodeParams node{};
            check(cudaGraphHostNodeGetParams(leaf.node, &node), "reading a host node");
            if (node.fn != HostCall::runNode) continue;
            node.userData = &calls->list.emplace_front(static_cast<HostCall*>(node.userData)->function, mailbox_);
            check(cudaGraphHostNodeSetParams(leaf.node, &node), "setting a host node");
        }
        if (calls->list.empty()) return nullptr;
        ClosureCollector::start();
        return calls;
    }

    // Queues their release behind the launches, without waiting. If CUDA refuses, they are left alive, which is safe.
    // A user object would do the same, but driver 580 keeps 208 bytes of host memory for each one that it has run.
    void retireCallsAfterLaunches() noexcept {
        const RelaxedCapture relaxed;
        Kept* const handedOver = kept_.release();
        const auto letGo = [](cudaStream_t, cudaError_t, void* kept) { ClosureCollector::retireAndWake(kept); };
        cudaError_t status = cudaStreamCreateWithFlags(calls_->stream.out(), cudaStreamNonBlocking);
        cudaStream_t stream = calls_->stream.get();
        if (status == cudaSuccess) status = orderBehindLaunches(stream);
        if (status == cudaSuccess) status = cudaStreamAddCallback(stream, letGo, handedOver, 0);
        ignore(status);
    }

    // CUDA orders an upload behind all earlier launches, whichever streams they were on.
    cudaError_t orderBehindLaunches(cudaStream_t stream) const { return cudaGraphUpload(exec(), stream); }

    std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>(nullptr, true);
    std::unique_ptr<Kept> kept_;  // owns the calls, in the form that `retire` takes
    Calls* calls_ = nullptr;
    Owned<cudaGraph_t, cudaGraphDestroy> graph_;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> exec_;
    std::optional<Stream> uploads_;
    std::atomic<std::uint64_t> launches_ = 0;
    std::atomic<std::uint64_t> finished_ = 0;
    std::atomic<bool> lent_ = false;
    Lifetime lifetime_;
};

}  // namespace eagle::cuda::detail
