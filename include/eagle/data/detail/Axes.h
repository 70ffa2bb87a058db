// The axes of a tally or an interpolant, as a kernel reads them from a table of doubles.
#pragma once

#include <eagle/data/detail/Lanes.h>

namespace eagle::detail::inline EAGLE_ABI {

/// The table starts with the number of axes, and three numbers for each: its cells; where in the table its edges are,
/// or 0; and the cells in a unit of length if those are about evenly spaced, or 0. The edges follow.
struct Axes {
    const double* table;

    EAGLE_INLINE int rank() const { return static_cast<int>(table[0]); }
    EAGLE_INLINE int cells(int axis) const { return static_cast<int>(table[1 + 3 * axis]); }
    EAGLE_INLINE int edgesAt(int axis) const { return static_cast<int>(table[2 + 3 * axis]); }
    EAGLE_INLINE const double* edges(int axis) const { return table + edgesAt(axis); }

    /// Whether x is between the first edge and the last, both included.
    template <class Real> EAGLE_INLINE auto covers(int axis, const Real& x) const {
        return x >= edges(axis)[0] && x <= edges(axis)[cells(axis)];
    }

    /// A cell that is at most one away from x's, or from the one at the nearer end.
    template <class Real> EAGLE_INLINE auto cellNear(int axis, const Real& x) const {
        const double* const edge = edges(axis);
        if (const double density = table[3 + 3 * axis]; density > 0) {
            const Real place = (x - edge[0]) * density;
            const double last = cells(axis) - 1;
            return aether::convert<int>(aether::select(place > 0, aether::select(place < last, place, last), 0.0));
        }
        auto cell = aether::convert<int>(aether::like(x, 0));
        for (int count = cells(axis); count > 1; count -= count / 2) {
            cell = aether::select(x >= gather(edge, cell + count / 2), cell + count / 2, cell);
        }
        return cell;
    }

    /// The cell that has x, or the one at the nearer end. A cell has its lower edge, and the last one both.
    template <class Real> EAGLE_INLINE auto cellOf(int axis, const Real& x) const {
        const auto cell = cellNear(axis, x);
        const auto up = cell + 1 < cells(axis) && x >= gather(edges(axis), cell + 1);
        return aether::select(up, cell + 1, aether::select(cell > 0 && x < gather(edges(axis), cell), cell - 1, cell));
    }

    template <class Index> EAGLE_INLINE static auto gather(const double* values, const Index& index) {
        return aether::detail::fromLanes<double, aether::detail::widthOf<Index>>(
            [&](int lane) { return values[aether::detail::getLane(index, lane)]; });
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
