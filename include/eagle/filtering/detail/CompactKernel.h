// Compaction on a GPU. Each warp has a span of whole rows.
#pragma once

#include <eagle/filtering/detail/Compaction.h>
#include <eagle/filtering/detail/LookBack.h>

namespace eagle::detail::inline EAGLE_ABI::compaction {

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

/// Tells the caches that these flags will not be read again. It is __ldcs, which clang's CUDA headers lack.
__device__ inline uint4 loadOnce(const uint4* group) {
    uint4 flags;
    asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(flags.x), "=r"(flags.y), "=r"(flags.z), "=r"(flags.w)
                 : "l"(group));
    return flags;
}

__device__ inline unsigned bitsOf(const uint4& group) {
    return nonZeroBytes(group.x) | nonZeroBytes(group.y) << 4 | nonZeroBytes(group.z) << 8 |
           nonZeroBytes(group.w) << 12;
}

/// Writes the span's part of the bitmap, and returns how many bits it set.
__device__ inline unsigned markRows(const Arguments& arguments, const WarpSpan& span) {
    constexpr unsigned groupsPerRow = flagsPerRow / flagsPerGroup;
    constexpr unsigned inFlight = 4;
    const stl::uint8_t* origin = arguments.flags - span.skew;
    const unsigned end = span.endRow * groupsPerRow;
    const auto isWhole = [&](unsigned group) {
        return (group > 0 || span.skew == 0) && group < static_cast<unsigned>(span.endBit / flagsPerGroup);
    };

    unsigned count = 0;
    for (unsigned first = span.firstRow * groupsPerRow + threadIdx.x % lanesPerWarp; first < end;
         first += inFlight * lanesPerWarp) {
        uint4 groups[inFlight];
        EAGLE_UNROLL
        for (unsigned k = 0; k < inFlight; ++k) {
            const unsigned group = first + k * lanesPerWarp;
            groups[k] =
                group < end && isWhole(group) ? loadOnce(reinterpret_cast<const uint4*>(origin) + group) : uint4{};
        }
        EAGLE_UNROLL
        for (unsigned k = 0; k < inFlight; ++k) {
            const unsigned group = first + k * lanesPerWarp;
            if (group >= end) break;
            unsigned bits = bitsOf(groups[k]);
            const stl::size_t firstBit = stl::size_t{group} * flagsPerGroup;
            if (!isWhole(group) && firstBit < span.endBit) {
                EAGLE_ROLLED
                for (unsigned b = 0; b < flagsPerGroup; ++b) {
                    if (span.hasFlag(firstBit + b) && origin[firstBit + b] != 0) bits |= 1U << b;
                }
            }
            reinterpret_cast<stl::uint16_t*>(arguments.bitmap)[group] = bits;
            count += __popc(bits);
        }
    }
    return sumOverWarp(count);
}

/// Writes the span's indices from place `written` on, and its positions. A row's indices pass through shared memory, so
/// that the warp stores them side by side.
__device__ inline void expandRows(const Arguments& arguments, const WarpSpan& span, unsigned written) {
    __shared__ stl::uint16_t stages[warpsPerBlock][flagsPerRow];
    stl::uint16_t* staged = stages[threadIdx.x / lanesPerWarp];
    const unsigned lane = threadIdx.x % lanesPerWarp;
    const auto wordIn = [&](unsigned row) {
        return row < span.endRow ? arguments.bitmap[row * lanesPerWarp + lane] : 0;
    };

    unsigned next = wordIn(span.firstRow);
    for (unsigned row = span.firstRow; row < span.endRow; ++row) {
        const unsigned word = next;
        next = wordIn(row + 1);
        const unsigned end = sumUpToLane(__popc(word));
        const unsigned inRow = __shfl_sync(wholeWarp, end, lanesPerWarp - 1);
        stl::uint16_t* place = staged + end;
        for (unsigned left = word; left != 0;) {
            const unsigned bit = flagsPerWord - 1 - __clz(left);
            *--place = lane * flagsPerWord + bit;
            left ^= 1U << bit;
        }
        __syncwarp();
        const unsigned firstIndex = row * flagsPerRow - span.skew;  // may wrap, and then wraps back
        stl::uint32_t* indices = arguments.indices + written;
        for (unsigned k = lane; k < inRow; k += lanesPerWarp) indices[k] = firstIndex + staged[k];
        __syncwarp();

        if (arguments.positions != nullptr) {
            for (unsigned source = 0; source < lanesPerWarp; ++source) {
                const unsigned notBelow = __popc(__shfl_sync(wholeWarp, word, source) >> lane);
                const unsigned position = written + __shfl_sync(wholeWarp, end, source) - notBelow;
                const stl::size_t bit = stl::size_t{row} * flagsPerRow + stl::size_t{source} * flagsPerWord + lane;
                if (span.hasFlag(bit)) arguments.positions[bit - span.skew] = position;
            }
        }
        written += inRow;
    }
}

/// Each block posts its count, and adds up those of the blocks before it.
template <class File>
__global__ void __launch_bounds__(blockThreads) compactKernel(const __grid_constant__ Arguments arguments) {
    __shared__ unsigned marked[warpsPerBlock];
    __shared__ unsigned heard[warpsPerBlock];
    const unsigned lane = threadIdx.x % lanesPerWarp;
    const unsigned warp = threadIdx.x / lanesPerWarp;
    const LookBack<unsigned> lookBack(arguments.counts);
    const WarpSpan span(arguments);

    const unsigned own = markRows(arguments, span);
    if (lane == 0) marked[warp] = own;
    __syncthreads();
    const unsigned inBlock = sumOverWarp(lane < warp ? marked[lane] : 0);
    const bool isLast = threadIdx.x == blockThreads - 1;
    if (isLast) lookBack.post(blockIdx.x, inBlock + own);

    unsigned earlier = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += blockThreads) earlier += lookBack.await(block);
    earlier = sumOverWarp(earlier);
    if (lane == 0) heard[warp] = earlier;
    __syncthreads();
    const unsigned before = inBlock + sumOverWarp(lane < warpsPerBlock ? heard[lane] : 0);
    if (isLast && blockIdx.x == gridDim.x - 1) {
        *arguments.count = before + own;
        lookBack.close();
    }
    expandRows(arguments, span, before);
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
