// Sizes a compaction's scratch memory, and hands the work to its target.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/filtering/detail/CpuCompaction.h>
#include <eagle/filtering/detail/LookBack.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_GPU_CODE
#include <eagle/filtering/detail/CompactKernel.h>
#endif
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::compaction {

inline std::size_t rowsFor(std::size_t length) { return (length + flagsPerGroup) / flagsPerRow + 1; }

inline std::size_t blocksFor(std::size_t length) {
    return std::min<std::size_t>((rowsFor(length) - 1) / warpsPerBlock + 1, mostBlocks);
}

inline std::size_t bitmapWords(std::size_t length) { return rowsFor(length) * (flagsPerRow / flagsPerWord); }

inline std::size_t countWords(std::size_t length) {
    return std::max(LookBack<unsigned>::wordsFor(blocksFor(length)), length / flagsPerSpan + 1);
}

/// A template, so that only the files that compact compile the kernel. Where nvcc does not compile the call, `handle`
/// may be that of a compactKernel compiled elsewhere.
template <class File> void submit(Binder& binder, const Arguments& unbounded, [[maybe_unused]] KernelHandle handle) {
    const auto covering = [unbounded](const Samples& samples) {
        Arguments arguments = unbounded;
        arguments.samples = samples;
        return arguments;
    };
    binder.operation.onCpu = [covering](cpu::detail::Team& team, const Samples& samples) {
        compactOnCpu(team, covering(samples));
    };
#if EAGLE_GPU_CODE
    handle = reinterpret_cast<const void*>(&compactKernel<File>);
#endif
#if EAGLE_CUDA
    const auto onGpu = [covering, handle, name = binder.operation.name](const GpuCall& call) {
        const Arguments arguments = covering(call.samples);
        const Kernel kernel(name, handle);
        const std::size_t atOnce = blocksPerMultiprocessor * kernel.multiprocessors();
        kernel.launch({std::min(blocksFor(call.samples.length), atOnce), blockThreads}, &arguments, call.stream);
    };
    if (handle) binder.operation.onGpu = onGpu;
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
