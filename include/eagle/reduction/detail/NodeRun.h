// The part of the tree that one GPU thread holds.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/core/Config.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// N neighbouring nodes in one thread's registers.
template <class Reducer, int N> struct NodeRun {
    using State = typename Reducer::State;
    State node[N];

    /// Reads from `first` on, and pads what lies beyond the `count` nodes that are left.
    template <class Source>
    EAGLE_INLINE void load(const Reducer& reducer, const Source& source, stl::size_t first, stl::size_t count) {
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) node[k] = static_cast<stl::size_t>(k) < count ? source[first + k] : reducer.neutral;
    }

    /// Leaves in each place the largest block that ends there, and returns the whole run's.
    template <int Half = 1> EAGLE_INLINE State rise(const Reducer& reducer) {
        if constexpr (Half < N) {
            EAGLE_UNROLL
            for (int k = 2 * Half - 1; k < N; k += 2 * Half) node[k] = reducer.combine(node[k - Half], node[k]);
            return rise<2 * Half>(reducer);
        } else {
            return node[N - 1];
        }
    }

    /// After `rise`, leaves in each place the prefix that ends there, given those at the run's two ends.
    template <int Half = N / 2>
    EAGLE_INLINE void fall(const Reducer& reducer, const State& before, const State& after) {
        node[N - 1] = after;
        if constexpr (Half > 0) {
            node[Half - 1] = reducer.combine(before, node[Half - 1]);
            EAGLE_UNROLL
            for (int k = 3 * Half - 1; k < N; k += 2 * Half) node[k] = reducer.combine(node[k - Half], node[k]);
            fall<Half / 2>(reducer, before, after);
        }
    }

    /// After `fall`, makes each prefix end just before its place.
    EAGLE_INLINE void exclude(const State& before) {
        EAGLE_UNROLL
        for (int k = N - 1; k > 0; --k) node[k] = node[k - 1];
        node[0] = before;
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
