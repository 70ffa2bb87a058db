// Launches a kernel from its handle and one block of arguments, in a shape chosen from its resources and the GPU's.
// Plain C++, so it serves kernels from any compiler.
#pragma once

#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/KeepAlive.h>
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

    const char* operation() const { return operation_; }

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

    /// Registers stand in for the cost of a step. A refill costs about two steps of the oscillator benchmark, and next
    /// to nothing beside one of the Kepler benchmark. On an H100, each loses 3 to 5% with the other's settings.
    GpuTuning tuning() const {
        constexpr int heavyRegisters = 96;
        constexpr GpuTuning light{.shortestBurst = 4, .longestBurst = 256, .idleLanes = 8, .packBurst = 96};
        constexpr GpuTuning heavy{.shortestBurst = 2, .longestBurst = 16, .idleLanes = 3, .packBurst = 64};
        return attributes_.numRegs > heavyRegisters ? heavy : light;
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

/// Queues the GPU scheduler's kernel for this job.
template <class Job>
void launchRun(const Kernel& kernel, const Job& job, const Run& run, GpuCounters* counters, cudaStream_t stream) {
    const RunArguments<Job> arguments{job, run, counters, kernel.tuning()};
    const LaunchShape shape = kernel.resident(run.length);
    // A captured kernel may be replayed on a smaller grid, and would then claim samples however few there are.
    const bool usesCounters = shape.blocks * shape.threads < run.length || run.signals != nullptr ||
                              cuda::detail::capturedGraphOf(stream) != nullptr;
    if (usesCounters) cuda::detail::check(cudaMemsetAsync(counters, 0, sizeof(*counters), stream), kernel.operation());
    kernel.launch(shape, &arguments, stream);
}

}  // namespace eagle::detail
