// The one tree that reductions and scans follow on both back ends, and the part of it that one thread holds.
//
// A node is an aligned block of 2^j samples, and combines its two halves. A reduction is the root. The prefix of m
// samples combines, from the left, the nodes that the binary digits of m stand for. Neither depends on how the work is
// cut up, so each back end climbs the tree in runs and tiles of its own size.
#pragma once

#include <eagle/data/detail/Samples.h>
#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// One height of the tree. A pass over it works tile by tile, and each tile is one node of the level above.
template <class State> struct Level {
    State* nodes;    // null at the bottom, where the nodes are the samples
    State* parents;  // null at the top, which is one tile
    int height;

    EAGLE_INLINE stl::size_t width(stl::size_t samples) const {
        return samples == 0 ? 0 : ((samples - 1) >> height) + 1;
    }
};

/// The covered samples of a column, as the tree's leaves.
template <class Reducer> struct Leaves {
    Reducer reducer;
    ArrayView<typename Reducer::Value, false> column;
    Samples samples;

    EAGLE_INLINE auto at(stl::size_t sample) const { return reducer.lift(column.load(onlySample(sample)), sample); }
    EAGLE_INLINE auto operator[](stl::size_t k) const { return at(samples[k]); }
};

template <class Result, class Out>
inline constexpr bool mayNotFit = (stl::is_integral_v<Out> && !stl::is_same_v<Result, Out>);

/// Where a scan writes.
template <class Out> struct Prefixes {
    ArrayView<Out, true> column;
    FaultSlot faults;
    const char* operation;

    /// Converts to the column's type, and reports an integer that does not fit.
    template <class Result> EAGLE_INLINE Out narrow(const Result& result, [[maybe_unused]] stl::size_t sample) const {
        const auto value = static_cast<Out>(result);
        if constexpr (mayNotFit<Result, Out>) {
            if (static_cast<Result>(value) != result || (value > Out{0}) != (result > Result{0})) [[unlikely]] {
                faults.raise(Fault{operation, 0, false, sample, 8 * sizeof(Out), Fault::Kind::PrefixTooLarge});
            }
        }
        return value;
    }
};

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
