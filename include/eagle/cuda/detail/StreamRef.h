// The parameter type of every call that takes a stream.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

#include <concepts>

namespace eagle::cuda::detail {

/// Borrows a raw handle or a Stream. Stream 0 is the calling thread's own default stream, whatever the compiler flags.
class StreamRef {
public:
    StreamRef(cudaStream_t stream = nullptr) : stream_(stream == nullptr ? cudaStreamPerThread : stream) {}

    template <class Owner>
        requires requires(Owner& owner) {
            { owner.cuda() } -> std::same_as<cudaStream_t>;
        }
    StreamRef(Owner& owner) : stream_(owner.cuda()) {
        if (stream_ == nullptr) fail("Stream", "the object is empty: it has been moved from");
    }

    cudaStream_t get() const { return stream_; }

    /// Tells streams apart, the default streams of two threads included.
    const void* identity() const {
        static thread_local const char thisThread = 0;
        return stream_ == cudaStreamPerThread ? static_cast<const void*>(&thisThread) : stream_;
    }

    cudaStreamCaptureStatus captureStatus(std::string_view operation) const {
        cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
        check(cudaStreamIsCapturing(stream_, &status), operation);
        return status;
    }

    bool isCapturing(std::string_view operation) const {
        return captureStatus(operation) != cudaStreamCaptureStatusNone;
    }

private:
    cudaStream_t stream_;
};

}  // namespace eagle::cuda::detail
