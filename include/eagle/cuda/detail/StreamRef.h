// The parameter type of every call that takes a stream.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

#include <atomic>
#include <concepts>
#include <cstdint>

namespace eagle::cuda::detail {

/// Set by a call of the library that broke this thread's capture.
inline thread_local const char* knownCaptureFault = nullptr;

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
        if (stream_ != cudaStreamPerThread) return stream_;
        // Not an address, which a later thread could get too. Odd, and past CUDA's special handles, so it is no
        // stream's.
        static std::atomic<std::uintptr_t> next = 3;
        static thread_local const std::uintptr_t thisThread = next.fetch_add(2);
        return reinterpret_cast<const void*>(thisThread);  // NOLINT(performance-no-int-to-ptr): only compared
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
