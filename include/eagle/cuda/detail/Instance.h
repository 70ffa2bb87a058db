// An instantiated graph, with the host functions that it calls.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/CapturedGraph.h>
#include <eagle/cuda/detail/CaptureFault.h>
#include <eagle/cuda/detail/HostCall.h>
#include <eagle/cuda/detail/Leaves.h>
#include <eagle/cuda/detail/Owned.h>
#include <eagle/cuda/detail/Wait.h>
#include <eagle/cuda/stream/Stream.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

namespace eagle::cuda::detail {

class Instance {
public:
    /// Works on a clone of the graph, so the original may change or go.
    Instance(cudaGraph_t original, bool forDevice, std::string_view operation) {
        cudaGraph_t clone = nullptr;
        check(cudaGraphClone(&clone, original), operation);
        graph_ = CapturedGraph(clone);
        calls_ = adoptHostCalls(clone);
        cudaGraphExec_t exec = nullptr;
        check(cudaGraphInstantiate(&exec, clone, forDevice ? cudaGraphInstantiateFlagDeviceLaunch : 0), operation);
        exec_.reset(exec);
        if (forDevice) uploads_.emplace();
        publish();
    }

    ~Instance() {
        // CUDA lets go of the closures some time after the last launch. If none can be running, they go now.
        if (launches_ != finished_ || lent_) return;
        for (const auto& call : calls_) call->function.reset();
    }

    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    bool isForDevice() const { return uploads_.has_value(); }

    /// For patching, and for launches from the device.
    cudaGraphExec_t exec() const { return exec_.get(); }

    /// For a caller who may launch it unseen.
    cudaGraphExec_t lend() {
        lent_ = true;
        return exec();
    }

    /// This instance's copy of a node of the original graph.
    cudaGraphNode_t find(cudaGraphNode_t original) const {
        cudaGraphNode_t node = nullptr;
        check(cudaGraphNodeFindInClone(&node, original, graph_.cuda()), "reading a graph");
        return node;
    }

    void launch(StreamRef stream, std::string_view operation) {
        mailbox_->stream = stream.identity();
        ++launches_;
        launch(exec(), stream, operation);
    }

    static void launch(cudaGraphExec_t exec, StreamRef stream, std::string_view operation) {
        const cudaError_t status = cudaGraphLaunch(exec, stream.get());
        if (status != cudaErrorStreamCaptureUnsupported) return check(status, operation);
        ignore(status);
        knownCaptureFault = "a graph was launched on a stream that is being captured, which ends that capture";
        fail(operation, knownCaptureFault);
    }

    /// Waits for the stream and for every launch so far, on any stream, then rethrows what a host function threw.
    void synchronize(StreamRef stream, std::string_view operation) {
        const std::uint64_t launches = launches_;
        if (launches != finished_ && mailbox_->stream != stream.identity() && !stream.isCapturing(operation)) {
            // An upload is ordered behind the earlier launches, even those on another thread's default stream.
            const RelaxedCapture relaxed;
            check(cudaGraphUpload(exec(), stream.get()), operation);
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
        const auto sameType = [](const Leaf& a, const Leaf& b) { return a.type == b.type; };
        if (!std::equal(before.begin(), before.end(), after.begin(), after.end(), sameType)) return false;
        adoptHostCalls(work);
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
    // Points the library's host nodes at this instance's mailbox, and ties their closures to the graph.
    std::vector<std::shared_ptr<HostCall>> adoptHostCalls(cudaGraph_t graph) const {
        std::vector<std::shared_ptr<HostCall>> calls;
        for (const Leaf& leaf : leavesOf(nodesOf(graph))) {
            if (leaf.type != cudaGraphNodeTypeHost) continue;
            cudaHostNodeParams node{};
            check(cudaGraphHostNodeGetParams(leaf.node, &node), "reading a host node");
            if (node.fn != HostCall::runNode) continue;
            calls.push_back(std::make_shared<HostCall>(static_cast<HostCall*>(node.userData)->function, mailbox_));
            keepAlive(graph, calls.back(), Reaper::start());
            node.userData = calls.back().get();
            check(cudaGraphHostNodeSetParams(leaf.node, &node), "setting a host node");
        }
        return calls;
    }

    std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>(nullptr, true);
    std::vector<std::shared_ptr<HostCall>> calls_;
    CapturedGraph graph_;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> exec_;
    std::optional<Stream> uploads_;
    std::atomic<std::uint64_t> launches_ = 0;
    std::atomic<std::uint64_t> finished_ = 0;
    std::atomic<bool> lent_ = false;
};

}  // namespace eagle::cuda::detail
