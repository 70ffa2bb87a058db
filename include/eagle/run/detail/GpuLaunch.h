// Launches a kernel from its handle and one block of arguments, in a shape chosen from its resources and the GPU's.
// Plain C++, so it serves kernels from any compiler.
#pragma once

#include <eagle/cuda/detail/Check.h>
#include <eagle/run/detail/Run.h>

#include <algorithm>

namespace eagle::detail {

struct LaunchShape {
    std::size_t blocks;
    unsigned threads;
};

/// A kernel on the current GPU.
class Kernel {
public:
    Kernel(const char* operation, const void* handle) : operation_(operation), handle_(handle) {
        cuda::detail::check(cudaFuncGetAttributes(&attributes_, handle), operation);
    }

    LaunchShape threadPerSample(std::size_t length) const {
        const unsigned threads = std::min(256, attributes_.maxThreadsPerBlock);
        return {ceilDivide(length, threads), threads};
    }

    /// One block on each multiprocessor, as large as its registers allow, or as a small batch needs.
    LaunchShape resident(std::size_t length) const {
        constexpr unsigned warp = 32;
        int gpu = 0;
        int multiprocessors = 0;
        cuda::detail::check(cudaGetDevice(&gpu), operation_);
        cuda::detail::check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu), operation_);
        const std::size_t warps = ceilDivide(length, warp);
        const std::size_t warpsEach = ceilDivide(warps, multiprocessors);
        return {std::min<std::size_t>(warps, multiprocessors),
                warp * static_cast<unsigned>(std::min<std::size_t>(warpsEach, attributes_.maxThreadsPerBlock / warp))};
    }

    GpuTuning tuning() const {
        const bool heavy = attributes_.numRegs > 96;
        if (heavy) return {1, 64, 1, 16, 0, 0};
        return {8, 256, 4, 64, 16, 2};
    }

    void launch(LaunchShape shape, const void* arguments, cudaStream_t stream) const {
        if (shape.blocks == 0) return;
        void* pointers[] = {const_cast<void*>(arguments)};
        const dim3 grid(static_cast<unsigned>(std::min<std::size_t>(shape.blocks, ~0U)));  // CUDA refuses the excess
        cuda::detail::check(cudaLaunchKernel(handle_, grid, dim3(shape.threads), pointers, 0, stream), operation_);
    }

private:
    static std::size_t ceilDivide(std::size_t n, std::size_t by) { return (n + by - 1) / by; }

    const char* operation_;
    const void* handle_;
    cudaFuncAttributes attributes_{};
};

}  // namespace eagle::detail
