// Works out why a capture failed. CUDA itself only says that "a previous error" broke it.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

#include <string>

namespace eagle::cuda::detail {

/// Set by a call of the library that broke this thread's capture.
inline thread_local const char* knownCaptureFault = nullptr;

/// The first cause, from the error that was latched when the capture ended and from the status of ending it.
inline std::string captureFault(cudaError_t latched, cudaError_t ending) {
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

}  // namespace eagle::cuda::detail
