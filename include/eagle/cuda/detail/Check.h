// Turns a CUDA status into an eagle::Error.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/core/Error.h>

#include <string>
#include <string_view>

namespace eagle::cuda::detail {

using eagle::detail::fail;
using eagle::detail::text;

/// The cause in a user's words, with CUDA's own name for it.
inline std::string describe(cudaError_t status) {
    const auto cause = [status]() -> std::string {
        switch (status) {
            case cudaErrorInsufficientDriver:
                return text("no NVIDIA driver was found, or it is older than this CUDA runtime, which needs one for ",
                            "CUDA ", CUDART_VERSION / 1000);
            case cudaErrorCallRequiresNewerDriver:
                return "the NVIDIA driver lacks this call; it must support CUDA 12.4 or later";
            case cudaErrorNoDevice:
                return "no GPU was found";
            case cudaErrorNoKernelImageForDevice:
            case cudaErrorUnsupportedPtxVersion:
                return "the program has no code for this GPU; add it to CMAKE_CUDA_ARCHITECTURES";
            case cudaErrorMemoryAllocation:
                return "out of GPU memory";
            default:
                return cudaGetErrorString(status);
        }
    };
    return text(cause(), " (", cudaGetErrorName(status), ")");
}

/// Throws on failure, and leaves no error latched for the caller's next cudaGetLastError.
inline void check(cudaError_t status, std::string_view operation) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    throw Error(operation, describe(status));
}

/// For destructors, which cannot throw: drops a failure, and leaves no error latched.
inline void ignore(cudaError_t status) noexcept {
    if (status != cudaSuccess) cudaGetLastError();
}

}  // namespace eagle::cuda::detail
