// The owner of a CUDA event: a point in a stream, to wait for or to time.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Owned.h>
#include <eagle/cuda/detail/StreamRef.h>

namespace eagle::cuda {

/// The move-only owner of a CUDA event: a point in a stream, to wait for or to time. A call throws if CUDA fails, or if
/// the event has been moved from.
class Event {
public:
    /// Takes the flags of cudaEventCreateWithFlags.
    explicit Event(unsigned flags) { detail::check(cudaEventCreateWithFlags(event_.out(), flags), "Event"); }

    /// Makes an event with the default flags, which can be timed.
    Event() : Event(cudaEventDefault) {}

    /// Borrows the handle, which is null once moved from.
    cudaEvent_t cuda() const noexcept { return event_.get(); }

    /// Marks the point after the work that the stream holds now.
    void record(detail::StreamRef stream = {}) const {
        detail::check(cudaEventRecord(detail::held(event_, "Event::record"), stream.get()), "Event::record");
    }

    /// Blocks the host until the point is reached.
    void synchronize() const {
        const detail::RelaxedCapture relaxed;
        detail::check(cudaEventSynchronize(detail::held(event_, "Event::synchronize")), "Event::synchronize");
    }

    /// The GPU's time from `start` to this event. Waits for both. Throws unless both were recorded, with timing on.
    float millisecondsSince(const Event& start) const {
        start.synchronize();
        synchronize();
        const detail::RelaxedCapture relaxed;
        float milliseconds = 0;
        const cudaError_t status = cudaEventElapsedTime(&milliseconds, start.cuda(), cuda());
        detail::check(status, status == cudaErrorInvalidResourceHandle
                                  ? "Event::millisecondsSince, which needs both events recorded, with timing on"
                                  : "Event::millisecondsSince");
        return milliseconds;
    }

private:
    detail::Owned<cudaEvent_t, cudaEventDestroy> event_;
};

}  // namespace eagle::cuda
