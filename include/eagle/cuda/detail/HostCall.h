// Runs a C++ function from CUDA's callback thread.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/KeepAlive.h>
#include <eagle/cuda/detail/Mailbox.h>
#include <eagle/cuda/detail/Reaper.h>
#include <eagle/cuda/detail/StreamRef.h>

#include <functional>
#include <memory>
#include <utility>

namespace eagle::cuda::detail {

/// Is given the stream's status, which in a graph is always success.
using HostFunction = std::shared_ptr<const std::function<void(cudaError_t)>>;

/// The closure may own GPU memory, so whichever holder goes last destroys it without breaking a capture.
inline HostFunction share(std::function<void(cudaError_t)> function) {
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

    static void CUDART_CB runNode(void* call) noexcept { static_cast<const HostCall*>(call)->run(cudaSuccess); }

    static void CUDART_CB runOnce(cudaStream_t, cudaError_t status, void* kept) noexcept {
        static_cast<const HostCall*>(static_cast<Kept*>(kept)->object.get())->run(status);
        Reaper::retireAndWake(kept);
    }
};

/// Calls the function once in stream order or, on a stream that is being captured, in every replay.
inline void enqueue(HostFunction function, StreamRef stream, std::string_view operation) {
    const cudaHostFn_t letGo = Reaper::start();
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
