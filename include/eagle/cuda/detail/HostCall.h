// Runs a C++ function from CUDA's callback thread.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/ClosureCollector.h>
#include <eagle/cuda/detail/KeepAlive.h>
#include <eagle/cuda/detail/Mailbox.h>
#include <eagle/cuda/detail/StreamRef.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <utility>

namespace eagle::cuda::detail {

/// Is given the stream's status, which in a graph is always success.
using HostFunction = std::shared_ptr<const std::function<void(cudaError_t)>>;

/// The closure may own GPU memory, so whichever holder goes last destroys it without breaking a capture.
template <class = void> HostFunction share(std::function<void(cudaError_t)> function) {
    return {new std::function<void(cudaError_t)>(std::move(function)), [](const auto* closure) {
                const RelaxedCapture relaxed;
                delete closure;
            }};
}

/// What CUDA's callback is handed: the function, and the place for its exception.
struct HostCall {
    HostCall(HostFunction toCall, std::shared_ptr<Mailbox> forErrors)
        : function(std::move(toCall)), mailbox(std::move(forErrors)) {}

    HostFunction function;
    std::shared_ptr<Mailbox> mailbox;

    void run(cudaError_t status) const noexcept {
        try {
            (*function)(status);
        } catch (...) {
            Failures::pending().post(mailbox, std::current_exception());
        }
    }

    /// Lets go of the function once the node has run this often in all: now, or before that run's stream goes on.
    void releaseAfter(std::int64_t total) noexcept {
        if (runs_.fetch_sub(total) == total) function.reset();
    }

    static void CUDART_CB runNode(void* pointer) noexcept {
        HostCall& call = *static_cast<HostCall*>(pointer);
        call.run(cudaSuccess);
        if (++call.runs_ != 0) return;
        if (auto* kept = new (std::nothrow) Kept{std::move(call.function)}) ClosureCollector::retireAndWake(kept);
    }

    static void CUDART_CB runOnce(cudaStream_t, cudaError_t status, void* kept) noexcept {
        static_cast<const HostCall*>(static_cast<Kept*>(kept)->object.get())->run(status);
        ClosureCollector::retireAndWake(kept);
    }

private:
    std::atomic<std::int64_t> runs_ = 0;  // after releaseAfter, minus the runs still to come
};

/// Calls the function once in stream order or, on a stream that is being captured, in every replay.
template <class = void> void enqueue(HostFunction function, StreamRef stream, std::string_view operation) {
    const cudaHostFn_t letGo = ClosureCollector::start();
    auto call = std::make_shared<HostCall>(std::move(function), std::make_shared<Mailbox>(stream.identity(), false));
    if (cudaGraph_t graph = capturedGraphOf(stream.get())) {
        keepAlive(graph, call, letGo);
        check(cudaLaunchHostFunc(stream.get(), HostCall::runNode, call.get()), operation);
        return;
    }
    // Unlike a host function, a stream callback also runs after a fault, so the closure is always given back.
    auto kept = std::make_unique<Kept>(Kept{std::move(call)});
    check(cudaStreamAddCallback(stream.get(), HostCall::runOnce, kept.get(), 0), operation);
    [[maybe_unused]] const Kept* const ownedByCuda = kept.release();
}

}  // namespace eagle::cuda::detail
