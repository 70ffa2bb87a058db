// What the tree's kernels and the host code that launches them agree on.
#pragma once

#include <eagle/reduction/detail/Tree.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

inline constexpr unsigned tileThreads = 256;

/// The nodes that a thread holds: 64 bytes of doubles or floats keep enough loads in flight to fill an H100's bus.
template <class Reducer, stl::size_t Value = sizeof(typename Reducer::Value),
          stl::size_t State = sizeof(typename Reducer::State)>
inline constexpr int gpuRun = State > 32 ? 2 : (Value > 4 || State > 8 ? 8 : 16);

template <class Reducer> inline constexpr stl::size_t gpuTile = stl::size_t{tileThreads} * gpuRun<Reducer>;

template <class Reducer> struct RiseArguments {
    Leaves<Reducer> leaves;
    Level<typename Reducer::State> level;
    typename Reducer::Result* result;
};

template <class Reducer, class Out> struct FallArguments {
    Leaves<Reducer> leaves;
    Level<typename Reducer::State> level;
    Prefixes<Out> out;
    bool exclusive;
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
