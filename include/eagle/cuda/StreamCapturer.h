// Records the work that is put on a stream, instead of running it.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/CapturedGraph.h>
#include <eagle/cuda/detail/Owned.h>
#include <eagle/cuda/detail/StreamRef.h>

namespace eagle::cuda {

/// Records the work that is put on a stream, instead of running it. A capture may fork to other streams through events,
/// and must join them again.
///
/// A capture belongs to the thread that began it. Other threads may allocate, and graphs, launchers, streams and events
/// may be destroyed. But if any thread waits for the whole GPU, that wait fails and `end` throws.
///
/// However a capture ends (by `end`, by an error, by `cancel` or by destruction), the stream is usable again and no
/// CUDA error stays latched.
class StreamCapturer {
public:
    /// Takes a Stream or a `cudaStream_t`. By default it is the calling thread's own default stream.
    explicit StreamCapturer(detail::StreamRef stream = {}) : stream_(stream) {}

    /// Starts a capture, and throws if the stream is already in one. It clears CUDA's last error, so that `end` can
    /// tell whether a call in between failed.
    void begin() {
        constexpr std::string_view operation = "StreamCapturer::begin";
        if (stream_.captureStatus(operation) == cudaStreamCaptureStatusInvalidated) cancel();
        if (stream_.isCapturing(operation)) detail::fail(operation, "the stream is already being captured");
        cancel();
        cudaGetLastError();
        detail::knownCaptureFault = nullptr;
        detail::check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), operation);
        capturing_.reset(stream_.get());
    }

    /// Returns the work since `begin`. Throws if no capture is under way, or if any call in between failed, since the
    /// graph would lack its work. A bad launch, `cudaMalloc` and `cudaStreamSynchronize` all fail there. If further
    /// calls followed, CUDA has forgotten which it was, and the error lists the candidates.
    [[nodiscard]] CapturedGraph end() {
        constexpr std::string_view operation = "StreamCapturer::end";
        if (!capturing_) detail::fail(operation, "no capture is under way; call begin() first");
        const cudaError_t latched = cudaGetLastError();
        cudaGraph_t handle = nullptr;
        const cudaError_t ending = cudaStreamEndCapture(capturing_.release(), &handle);
        CapturedGraph graph(handle);
        if (latched == cudaSuccess && ending == cudaSuccess) return graph;
        cudaGetLastError();
        detail::fail(operation, causeOf(latched, ending));
    }

    /// Drops the capture that is under way, if there is one.
    void cancel() noexcept { capturing_.reset(); }

private:
    /// Why a capture failed, from the error that was latched when it ended and from the status of ending it. CUDA
    /// itself only says that "a previous error" broke it.
    static std::string causeOf(cudaError_t latched, cudaError_t ending) {
        using namespace detail;
        if (knownCaptureFault != nullptr) return knownCaptureFault;
        const cudaError_t first = latched == cudaSuccess ? ending : latched;
        const char* const forbidden = "a call that a capture forbids, such as cudaStreamSynchronize or cudaMalloc";
        switch (first) {
            case cudaErrorStreamCaptureUnsupported:
                return text(forbidden, ", was made: ", describe(first));
            case cudaErrorStreamCaptureInvalidated:
                return text("a failed launch, or ", forbidden, ", came before: ", describe(first));
            case cudaErrorStreamCaptureUnjoined:
                return text("a stream that the capture forked to was not joined again: ", describe(first));
            default:
                return text("a call failed during the capture: ", describe(first));
        }
    }

    static cudaError_t abandon(cudaStream_t stream) {
        cudaGraph_t graph = nullptr;
        if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
        return cudaGetLastError();
    }

    detail::StreamRef stream_;
    detail::Owned<cudaStream_t, abandon> capturing_;
};

}  // namespace eagle::cuda
