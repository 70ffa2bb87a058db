// The setting in which the back end makes its CUDA calls.
#pragma once

#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

namespace eagle::detail {

/// Makes a GPU current for a scope, in which the calls made do not disturb a capture that is under way.
class GpuScope {
public:
    explicit GpuScope(int gpu) noexcept : gpu_(gpu) {
        cuda::detail::ignore(cudaGetDevice(&before_));
        cuda::detail::ignore(cudaSetDevice(gpu));
    }
    GpuScope(const GpuScope&) = delete;
    GpuScope& operator=(const GpuScope&) = delete;
    ~GpuScope() {
        if (before_ != gpu_) cuda::detail::ignore(cudaSetDevice(before_));
    }

private:
    cuda::detail::RelaxedCapture relaxed_;
    int gpu_;
    int before_ = 0;
};

}  // namespace eagle::detail
