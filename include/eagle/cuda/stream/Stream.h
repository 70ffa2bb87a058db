// The owner of a CUDA stream: a queue of GPU work that runs in order.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Owned.h>
#include <eagle/cuda/detail/Wait.h>
#include <eagle/cuda/stream/Event.h>

#include <cstddef>

namespace eagle::cuda {

/// The move-only owner of a CUDA stream: a queue of GPU work that runs in order. A call throws if CUDA fails, or if the
/// stream has been moved from.
class Stream {
public:
    /// A new stream on the current GPU. It never waits for a default stream, so other threads cannot break its capture.
    Stream() { detail::check(cudaStreamCreateWithFlags(stream_.out(), cudaStreamNonBlocking), "Stream"); }

    /// Stream 0: the default stream of whichever thread uses it.
    explicit Stream(std::nullptr_t) : stream_(cudaStreamPerThread) {}

    /// Borrows the handle, which is null once moved from.
    cudaStream_t cuda() const noexcept { return stream_.get(); }

    /// Makes later work on this stream wait for the event's latest record. The host does not wait.
    void waitFor(cudaEvent_t event) const {
        if (event == nullptr) detail::fail("Stream::waitFor", "the event is null, or has been moved from");
        detail::check(cudaStreamWaitEvent(detail::held(stream_, "Stream::waitFor"), event, 0), "Stream::waitFor");
    }

    /// The same for an Event.
    void waitFor(const Event& event) const { waitFor(event.cuda()); }

    /// Blocks the host until the stream is empty, then rethrows what a host callback on it threw. On a stream that is
    /// being captured it throws, and the capture goes on.
    void synchronize() const {
        detail::drain(detail::held(stream_, "Stream::synchronize"), "Stream::synchronize");
        detail::rethrowFailureOf(cuda());
    }

private:
    static cudaError_t destroy(cudaStream_t stream) {
        if (stream == cudaStreamPerThread) return cudaSuccess;
        // A later stream may get the same handle, and must not inherit these.
        detail::Failures::pending().take(
            [&](const detail::Mailbox& mailbox) { return mailbox.stream == static_cast<const void*>(stream); });
        return cudaStreamDestroy(stream);
    }

    detail::Owned<cudaStream_t, destroy> stream_;
};

}  // namespace eagle::cuda
