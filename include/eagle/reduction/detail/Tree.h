// The one tree that reductions and scans follow on both back ends.
//
// A node is an aligned block of 2^j samples, and combines its two halves. A reduction is the root. The prefix of m
// samples combines, from the left, the nodes that the binary digits of m stand for. Neither depends on how the work is
// cut up, so each back end climbs the tree in tiles of its own size.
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

    /// The leaves of a Vec's component, over the samples that a run covers.
    EAGLE_INLINE Leaves of(int component, const Samples& covered) const {
        return {reducer, {{}, column.data + component * column.length, column.length}, covered};
    }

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

    EAGLE_INLINE Prefixes of(int component) const {
        return {{{}, column.data + component * column.length, column.length}, faults, operation};
    }

    /// Converts to the column's type, and reports an integer that does not fit.
    template <class Result> EAGLE_INLINE Out narrow(const Result& result, [[maybe_unused]] stl::size_t sample) const {
        const auto value = static_cast<Out>(result);
        if constexpr (mayNotFit<Result, Out>) {
            const bool flipped = stl::is_signed_v<Out> != stl::is_signed_v<Result> && (value > 0) != (result > 0);
            if (static_cast<Result>(value) != result || flipped) [[unlikely]] {
                faults.raise(Fault{operation, 0, false, sample, 8 * sizeof(Out), Fault::Kind::PrefixTooLarge});
            }
        }
        return value;
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
