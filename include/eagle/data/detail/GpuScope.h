// The setting in which the back end makes its CUDA calls.
#pragma once

#include <eagle/cuda/detail/Driver.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

#include <atomic>

namespace eagle::detail {

/// CUDA itself numbers fewer.
inline constexpr int mostGpus = 256;

/// Makes a GPU's primary context current, and then gives the thread back the context that it had, or none. The runtime
/// cannot do that: it takes a thread with no context to be on GPU 0, and going back there would open a context on it.
class CurrentGpu : Pinned {
public:
    explicit CurrentGpu(int gpu) noexcept {
        CUcontext wanted = primaryContext(gpu);
        changed_ = Driver::get().getContext(&before_) == cudaSuccess && before_ != wanted;
        if (changed_) Driver::get().setContext(wanted);
    }
    ~CurrentGpu() {
        if (changed_) Driver::get().setContext(before_);
    }

private:
    using Driver = cuda::detail::Driver;

    /// The context is retained for the life of the process, as it is by the runtime. Null if the GPU is refused to us.
    static CUcontext primaryContext(int gpu) noexcept {
        static std::atomic<CUcontext> known[mostGpus];
        CUcontext context = known[gpu];
        CUdevice device = 0;
        if (context != nullptr || Driver::get().getDevice(&device, gpu) != cudaSuccess) return context;
        if (Driver::get().retainPrimaryContext(&context, device) != cudaSuccess) return nullptr;
        return known[gpu] = context;
    }

    CUcontext before_ = nullptr;
    bool changed_ = false;
};

/// Makes a GPU current for a scope, in which the calls made do not disturb a capture that is under way. Every runtime
/// call of a Device needs one, those of destructors too, or a thread with no context would open one on GPU 0.
class GpuScope {
public:
    explicit GpuScope(int gpu) noexcept : current_(gpu) {}

private:
    CurrentGpu current_;  // first, since the next makes a runtime call
    cuda::detail::RelaxedCapture relaxed_;
};

}  // namespace eagle::detail
