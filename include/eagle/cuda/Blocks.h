// A one-dimensional launch shape, and the arithmetic that chooses one.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/core/detail/Warp.h>

#include <algorithm>
#include <cstdint>

namespace eagle::cuda {

/// The shape of a one-dimensional launch.
struct Blocks {
    unsigned grid = 0;   ///< The number of blocks.
    unsigned block = 0;  ///< The number of threads in a block.

    /// Whether both numbers agree.
    bool operator==(const Blocks&) const = default;
};

namespace detail {

inline constexpr unsigned usualBlock = 256;  // small enough to launch at any register count
inline constexpr unsigned largestBlock = 1024;
inline constexpr std::int64_t largestGrid = 0x7fffffff;

constexpr std::int64_t ceilDivide(std::int64_t n, std::int64_t divisor) { return n / divisor + (n % divisor != 0); }

/// One thread a sample, in the largest blocks of whole warps that leave no multiprocessor idle.
inline Blocks fillGpu(std::int64_t n, unsigned maxBlock, int multiprocessors) {
    using eagle::detail::fail;
    using eagle::detail::lanesPerWarp;
    if (n < 0) fail("computeBlocks", "the number of samples is negative: ", n);
    if (maxBlock == 0 || maxBlock > largestBlock) {
        fail("computeBlocks", "the largest block must have 1 to ", largestBlock, " threads, not ", maxBlock);
    }
    const auto warps = std::clamp<std::int64_t>(n / multiprocessors / lanesPerWarp, 1, largestBlock / lanesPerWarp);
    const unsigned limit = maxBlock < lanesPerWarp ? maxBlock : maxBlock / lanesPerWarp * lanesPerWarp;
    const unsigned block = std::min(static_cast<unsigned>(warps) * lanesPerWarp, limit);
    const std::int64_t grid = ceilDivide(n, block);
    if (grid > largestGrid) fail("computeBlocks", n, " samples need more than ", largestGrid, " blocks of ", block);
    return {static_cast<unsigned>(grid), block};
}

}  // namespace detail
}  // namespace eagle::cuda
