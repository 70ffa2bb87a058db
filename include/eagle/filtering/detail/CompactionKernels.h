// Compaction on a GPU. Each warp has a span of whole rows, the same in both kernels.
#pragma once

#include <eagle/filtering/detail/Compaction.h>
#include <eagle/run/detail/GpuBlock.h>
#include <eagle/run/detail/KernelOrder.h>

namespace eagle::detail::inline EAGLE_ABI::compaction {

inline constexpr unsigned blockThreads = warpsPerBlock * lanesPerWarp;

/// A warp's rows. Bit b of the bitmap stands for flag `b - skew`.
struct WarpSpan {
    unsigned skew;
    stl::size_t endBit;
    unsigned firstRow;
    unsigned endRow;

    __device__ explicit WarpSpan(const Arguments& arguments)
        : skew(reinterpret_cast<stl::uintptr_t>(arguments.flags) % flagsPerGroup),
          endBit(skew + arguments.samples.count()) {
        const auto rows = static_cast<unsigned>((endBit + flagsPerRow - 1) / flagsPerRow);
        const unsigned warps = gridDim.x * warpsPerBlock;
        const unsigned rowsEach = (rows + warps - 1) / warps;
        firstRow = (blockIdx.x * warpsPerBlock + threadIdx.x / lanesPerWarp) * rowsEach;
        endRow = firstRow + rowsEach < rows ? firstRow + rowsEach : rows;
    }

    __device__ bool hasFlag(stl::size_t bit) const { return bit >= skew && bit < endBit; }
};

/// The sum over this lane and those below it.
__device__ inline unsigned sumUpToLane(unsigned value) {
    EAGLE_UNROLL
    for (unsigned distance = 1; distance < lanesPerWarp; distance *= 2) {
        const unsigned below = __shfl_up_sync(wholeWarp, value, distance);
        if (threadIdx.x % lanesPerWarp >= distance) value += below;
    }
    return value;
}

__device__ inline unsigned sumOverWarp(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(wholeWarp, value);
#else
    return __shfl_sync(wholeWarp, sumUpToLane(value), lanesPerWarp - 1);
#endif
}

/// The sum of `value` over the block's warps below `warp`. The whole block calls this together, once.
__device__ inline unsigned sumBelowWarp(unsigned value, unsigned warp) {
    __shared__ unsigned sums[warpsPerBlock];
    const unsigned lane = threadIdx.x % lanesPerWarp;
    value = sumOverWarp(value);
    if (lane == 0) sums[threadIdx.x / lanesPerWarp] = value;
    __syncthreads();
    return sumOverWarp(lane < warp ? sums[lane] : 0);
}

__device__ inline unsigned bitsOf(const uint4& group) {
    return nonZeroBytes(group.x) | nonZeroBytes(group.y) << 4 | nonZeroBytes(group.z) << 8 |
           nonZeroBytes(group.w) << 12;
}

/// Writes the bitmap. `counts` gets each block's count, and after those the count before each warp within its block.
template <class File>
__global__ void __launch_bounds__(blockThreads) markKernel(const __grid_constant__ Arguments arguments) {
    constexpr unsigned groupsPerRow = flagsPerRow / flagsPerGroup;
    const WarpSpan span(arguments);
    awaitEarlierKernel();
    const unsigned lane = threadIdx.x % lanesPerWarp;
    const stl::uint8_t* origin = arguments.flags - span.skew;
    auto* halfWords = reinterpret_cast<stl::uint16_t*>(arguments.bitmap);

    unsigned count = 0;
    const auto isInside = [&](unsigned group) {
        return (group > 0 || span.skew == 0) && group < static_cast<unsigned>(span.endBit / flagsPerGroup);
    };

    constexpr unsigned inFlight = 4;
    for (unsigned first = span.firstRow * groupsPerRow + lane; first < span.endRow * groupsPerRow;
         first += inFlight * lanesPerWarp) {
        uint4 groups[inFlight];
        EAGLE_UNROLL
        for (unsigned k = 0; k < inFlight; ++k) {
            const unsigned group = first + k * lanesPerWarp;
            const bool whole = group < span.endRow * groupsPerRow && isInside(group);
            groups[k] = whole ? __ldcs(reinterpret_cast<const uint4*>(origin) + group) : uint4{};
        }
        EAGLE_UNROLL
        for (unsigned k = 0; k < inFlight; ++k) {
            const unsigned group = first + k * lanesPerWarp;
            if (group >= span.endRow * groupsPerRow) break;
            unsigned bits = bitsOf(groups[k]);
            const stl::size_t firstBit = stl::size_t{group} * flagsPerGroup;
            if (!isInside(group) && firstBit < span.endBit) {
                EAGLE_UNROLL
                for (unsigned b = 0; b < flagsPerGroup; ++b) {
                    bits |= unsigned{span.hasFlag(firstBit + b) && origin[firstBit + b] != 0} << b;
                }
            }
            halfWords[group] = bits;
            count += __popc(bits);
        }
    }

    const unsigned warp = threadIdx.x / lanesPerWarp;
    const unsigned before = sumBelowWarp(count, warp);
    const unsigned own = sumOverWarp(count);
    if (lane == 0) arguments.counts[gridDim.x + blockIdx.x * warpsPerBlock + warp] = before;
    if (threadIdx.x == blockThreads - 1) arguments.counts[blockIdx.x] = before + own;
}

/// Writes the indices, the count and the positions. A row's indices pass through shared memory, so that the warp
/// stores them side by side.
template <class File>
__global__ void __launch_bounds__(blockThreads) expandKernel(const __grid_constant__ Arguments arguments) {
    __shared__ stl::uint16_t staged[warpsPerBlock][flagsPerRow];
    const WarpSpan span(arguments);
    awaitEarlierKernel();
    const unsigned lane = threadIdx.x % lanesPerWarp;
    const unsigned warp = threadIdx.x / lanesPerWarp;
    const auto wordIn = [&](unsigned row) {
        return row < span.endRow ? arguments.bitmap[row * lanesPerWarp + lane] : 0;
    };

    unsigned next = wordIn(span.firstRow);
    unsigned written = arguments.counts[gridDim.x + blockIdx.x * warpsPerBlock + warp];
    unsigned earlier = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += blockThreads) earlier += arguments.counts[block];
    written += sumBelowWarp(earlier, warpsPerBlock);

    for (unsigned row = span.firstRow; row < span.endRow; ++row) {
        const unsigned word = next;
        next = wordIn(row + 1);
        const unsigned end = sumUpToLane(__popc(word));
        const unsigned inRow = __shfl_sync(wholeWarp, end, lanesPerWarp - 1);
        stl::uint16_t* place = staged[warp] + end;
        for (unsigned left = word; left != 0;) {
            const unsigned bit = flagsPerWord - 1 - __clz(left);
            *--place = lane * flagsPerWord + bit;
            left ^= 1U << bit;
        }
        __syncwarp();
        const unsigned firstIndex = row * flagsPerRow - span.skew;  // may wrap, and then wraps back
        stl::uint32_t* indices = arguments.indices + written;
        for (unsigned k = lane; k < inRow; k += lanesPerWarp) indices[k] = firstIndex + staged[warp][k];
        __syncwarp();

        if (arguments.positions != nullptr) {
            for (unsigned source = 0; source < lanesPerWarp; ++source) {
                const unsigned notBelow = __popc(__shfl_sync(wholeWarp, word, source) >> lane);
                const unsigned position = written + __shfl_sync(wholeWarp, end, source) - notBelow;
                const stl::size_t bit = stl::size_t{row} * flagsPerRow + source * flagsPerWord + lane;
                if (span.hasFlag(bit)) arguments.positions[bit - span.skew] = position;
            }
        }
        written += inRow;
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockThreads - 1) *arguments.count = written;
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
