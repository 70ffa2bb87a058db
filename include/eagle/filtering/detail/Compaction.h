// One compaction, as either back end sees it. A first pass turns the flags into a bitmap and counts it span by span; a
// second expands the bitmap into indices. So the flags are read once.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/core/detail/Warp.h>
#include <eagle/data/detail/Samples.h>

namespace eagle::detail::inline EAGLE_ABI::compaction {

struct Arguments {
    const stl::uint8_t* flags;
    Samples samples;
    stl::uint32_t* bitmap;
    stl::uint64_t* counts;  // one for each span of a CPU, or a LookBack with one for each block of a GPU
    stl::uint32_t* indices;
    stl::uint32_t* positions;  // null unless they are wanted
    stl::uint32_t* count;
};

// A GPU loads flags in aligned groups, so its bitmap starts up to a group before the first flag.
inline constexpr unsigned flagsPerGroup = 16;
inline constexpr unsigned flagsPerWord = 32;
inline constexpr unsigned flagsPerRow = lanesPerWarp * flagsPerWord;
inline constexpr unsigned warpsPerBlock = 8;
inline constexpr unsigned blockThreads = lanesPerWarp * warpsPerBlock;

/// Blocks wait for each other, so it is best if all run at once. On an H100, 1e8 flags with 1% set take 57 µs with 4
/// blocks on each multiprocessor, and 63 µs with 31.
inline constexpr unsigned blocksPerMultiprocessor = 4;
inline constexpr unsigned mostBlocks = 1024;

/// Bit k is set if byte k of four is not zero.
EAGLE_INLINE stl::uint32_t nonZeroBytes(stl::uint32_t bytes) {
    const stl::uint32_t highBits = (((bytes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes) & 0x80808080U;
    return highBits * 0x00204081U >> 28;
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
