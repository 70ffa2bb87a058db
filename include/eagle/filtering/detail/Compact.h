// Sizes a compaction's scratch memory, and hands the work to its target.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/filtering/detail/CpuCompaction.h>
#if EAGLE_GPU_CODE
#include <eagle/filtering/detail/CompactionKernels.h>
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::compaction {

/// Scratch memory in 32-bit words: the bitmap, and then the counts.
struct Layout {
    std::size_t rows;
    std::size_t blocks;

    explicit Layout(std::size_t length)
        : rows((length + flagsPerGroup) / flagsPerRow + 1),
          blocks(std::min<std::size_t>((rows - 1) / warpsPerBlock + 1, mostBlocks)) {}

    std::size_t bitmapWords() const { return rows * (flagsPerRow / flagsPerWord); }

    std::size_t words() const {
        return bitmapWords() + std::max(blocks * (1 + warpsPerBlock), rows * flagsPerRow / flagsPerSpan + 1);
    }
};

/// A template, so that only the files that compact compile the kernels.
template <class File> void submit(Binder& binder, const Arguments& unbounded) {
    const auto covering = [unbounded](const Samples& samples) {
        Arguments arguments = unbounded;
        arguments.samples = samples;
        return arguments;
    };
    binder.operation.onCpu = [covering](cpu::detail::Team& team, const Samples& samples) {
        compactOnCpu(team, covering(samples));
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [covering, name = binder.operation.name](GpuCall call) {
        const Arguments arguments = covering(call.samples);
        const LaunchShape shape{Layout(call.samples.length).blocks, blockThreads};
        for (const auto kernel : {&markKernel<File>, &expandKernel<File>}) {
            Kernel(name, reinterpret_cast<const void*>(kernel)).launchEarly(shape, &arguments, call);
            call.afterKernel = true;
        }
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
