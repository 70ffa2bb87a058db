// What the tree's kernels and the host code that launches them agree on.
#pragma once

#include <eagle/core/detail/Warp.h>
#include <eagle/reduction/detail/Tree.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

inline constexpr unsigned tileWarps = 8;
inline constexpr unsigned tileThreads = lanesPerWarp * tileWarps;

/// The nodes that a thread holds: 64 bytes of doubles or floats keep enough loads in flight to fill an H100's bus.
template <class Reducer, stl::size_t Value = sizeof(typename Reducer::Value),
          stl::size_t State = sizeof(typename Reducer::State)>
inline constexpr int gpuRun = State > 40 ? 2 : 16 >> int{Value > 4 || State > 8};

template <class Reducer> inline constexpr stl::size_t gpuTile = stl::size_t{tileThreads} * gpuRun<Reducer>;

/// A scan's tiles wait for each other, so it wants fewer. On an H100, 1e8 doubles take 675 µs with 16, and 810 µs
/// with 8.
template <class Reducer> inline constexpr int gpuScanRun = sizeof(typename Reducer::State) <= 8 ? 16 : gpuRun<Reducer>;
template <class Reducer> inline constexpr stl::size_t gpuScanTile = stl::size_t{tileThreads} * gpuScanRun<Reducer>;

template <class Reducer> struct ReduceArguments {
    Leaves<Reducer> leaves;
    Level<typename Reducer::State> level;
    typename Reducer::Result* result;
};

template <class Reducer, class Out> struct ScanArguments {
    Leaves<Reducer> leaves;
    Prefixes<Out> out;
    bool exclusive;
    stl::uint64_t* lookBack;
};

/// A scan's LookBack has the total of each tile, then that of each 32 tiles, and so on: a tier for each digit in
/// base 32.
inline constexpr unsigned digitBits = 5;
inline constexpr unsigned tiers = 7;

EAGLE_INLINE stl::size_t slotsBelow(unsigned tier, stl::size_t tiles) {
    stl::size_t slots = 0;
    for (unsigned k = 0; k < tier; ++k) slots += tiles >> (digitBits * k);
    return slots;
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree
