// Ties the life of a host object to a CUDA graph.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace eagle::cuda::detail {

/// The graph that the stream is being captured into, or null.
inline cudaGraph_t capturedGraphOf(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), "stream capture");
    if (status == cudaStreamCaptureStatusInvalidated) check(cudaErrorStreamCaptureInvalidated, "stream capture");
    return status == cudaStreamCaptureStatusActive ? graph : nullptr;
}

struct Kept {
    std::shared_ptr<const void> object;
    Kept* next = nullptr;
};

// CUDA lets go of an object on a thread where CUDA calls are forbidden, so the object waits here to be destroyed.
// The list has no destructor, since CUDA may still add to it while the program exits.
inline std::atomic<Kept*> retired{nullptr};

/// Hands a `Kept`, made with new, to the next releaseRetired(). Safe in a CUDA callback.
inline void CUDART_CB retire(void* pointer) noexcept {
    auto* kept = static_cast<Kept*>(pointer);
    kept->next = retired.load();
    while (!retired.compare_exchange_weak(kept->next, kept)) {
    }
}

/// Destroys the objects that CUDA has let go of. Not for use in a CUDA callback.
inline void releaseRetired() noexcept {
    // Held throughout, so that on return the objects are gone even if another thread took them.
    static std::recursive_mutex releasing;
    const std::lock_guard lock(releasing);
    if (retired.load() == nullptr) return;
    const RelaxedCapture relaxed;
    for (Kept* kept = retired.exchange(nullptr); kept != nullptr;) delete std::exchange(kept, kept->next);
}

/// Keeps the object until the graph, its clones, its instantiations and their launches have all gone.
inline void keepAlive(cudaGraph_t graph, std::shared_ptr<const void> object, cudaHostFn_t letGo = retire) {
    auto kept = std::make_unique<Kept>(Kept{std::move(object)});
    cudaUserObject_t handle = nullptr;
    check(cudaUserObjectCreate(&handle, kept.get(), letGo, 1, cudaUserObjectNoDestructorSync), "keepAlive");
    [[maybe_unused]] const Kept* const ownedByCuda = kept.release();
    const cudaError_t status = cudaGraphRetainUserObject(graph, handle, 1, cudaGraphUserObjectMove);
    if (status != cudaSuccess) ignore(cudaUserObjectRelease(handle, 1));
    check(status, "keepAlive");

    // Made after the CUDA runtime has started, so it is destroyed while the runtime can still free memory.
    static const struct AtExit {
        ~AtExit() { releaseRetired(); }
    } atExit;
}

}  // namespace eagle::cuda::detail
