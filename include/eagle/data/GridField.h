// What a body sees of an Interpolant column.
#pragma once

#include <eagle/data/detail/Axes.h>
#include <eagle/data/detail/Views.h>

namespace eagle::detail::inline EAGLE_ABI {

/// An interpolant is one table of doubles: these words, its axes, and then the components of each node's value.
struct GridTable {
    enum Entry : stl::uint8_t { mark, rule, fill, valuesAt, axesAt };

    /// For a point outside.
    enum Rule : stl::uint8_t { refuse, nearest, constant };

    const double* table;

    /// What no plain table starts with. `components` is 0 for plain numbers.
    EAGLE_HD static constexpr double markFor(int rank, int components) {
        return -0x1.6A09E6p50 - 4.0 * components - rank;
    }

    EAGLE_INLINE Axes axes() const { return {table + axesAt}; }
    EAGLE_INLINE stl::int64_t whole(int entry) const { return static_cast<stl::int64_t>(table[entry]); }

    // These are for traced code, whose column may have been given any table.

    template <int W> EAGLE_INLINE static double entry(const Table<double, W>& any, stl::size_t position) {
        return position < any.size() ? any.source_->data[position] : 0;
    }

    template <int W> EAGLE_INLINE static bool is(const Table<double, W>& any, int rank, int components) {
        return entry(any, mark) == markFor(rank, components);
    }

    template <int W, class Real>
    EAGLE_INLINE static auto cellNear(const Table<double, W>& any, int rank, int components, int axis, const Real& x) {
        if (!is(any, rank, components)) return aether::convert<stl::int64_t>(aether::like(x, 0));
        return aether::convert<stl::int64_t>(GridTable{any.source_->data}.axes().cellNear(axis, x));
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// A field that is linear along each of D axes between the nodes of a grid. T is a double or a Vec of them, and W is
/// the number of samples that the body sees at once.
template <int D, class T = double, int W = 1> class GridField {
    using Table = detail::GridTable;

public:
    /// The library makes a field for the body.
    EAGLE_INLINE explicit GridField(const detail::TableSource<double>& source) : source_(&source) {}

    /// The value at a point where `mask` holds, and zero elsewhere. Its coordinates are doubles, or Duals of them.
    /// Unless the Interpolant says what a point outside gets, that is reported as an error once the call has finished.
    template <class X, class Mask = bool> EAGLE_INLINE auto at(const Vec<X, D>& point, Mask mask = true) const {
        using Plain = aether::detail::Packed<double, W>;
        using Real = decltype(point[0] * Plain());
        const Table table{source_->data};
        const detail::Axes axes = table.axes();
        Vec<Real, D> shares;
        aether::detail::Packed<int, W> node = 0;
        aether::detail::Packed<bool, W> inside = true;
        aether::detail::Packed<bool, W> known = true;
        EAGLE_UNROLL
        for (int axis = 0; axis < D; ++axis) {
            const Plain x = aether::detail::plainValue(point[axis]);
            const auto cell = axes.cellOf(axis, x);
            const Plain low = detail::Axes::gather(axes.edges(axis), cell);
            const Plain high = detail::Axes::gather(axes.edges(axis), cell + 1);
            shares[axis] =
                aether::select(x < low, Real(0), aether::select(x > high, Real(1), (point[axis] - low) / (high - low)));
            node = node * (axes.cells(axis) + 1) + cell;
            inside = inside && axes.covers(axis, x);
            known = known && !aether::isnan(x);
        }
        const auto asked = detail::takingPart<W>(mask);
        if (table.whole(Table::rule) == Table::refuse && aether::any(asked && !inside)) [[unlikely]] {
            source_->origin.raise(detail::Fault::Kind::OutsideGrid, 0, 0);
        }
        const auto filled = table.whole(Table::rule) == Table::constant && known && !inside;
        stl::conditional_t<aether::detail::isVec<T>, Vec<Real, width>, Real> value;
        EAGLE_UNROLL
        for (int k = 0; k < width; ++k) {
            const Real blended = blend<0>(table.table + table.whole(Table::valuesAt) + k, axes, shares, node);
            aether::detail::component(value, k) =
                aether::select(asked, aether::select(filled, Real(table.table[Table::fill]), blended), Real(0));
        }
        return value;
    }

    /// The same with the coordinates one by one, and no mask.
    template <class... X> EAGLE_INLINE auto operator()(X... coordinates) const {
        static_assert(sizeof...(X) == D, "an interpolant takes a coordinate for each of its axes");
        using Real = decltype((aether::convert<double>(coordinates) + ...));
        return at(Vec<Real, D>{Real(aether::convert<double>(coordinates))...});
    }

private:
    static constexpr int width = aether::detail::componentCount<T>;

    /// Along the axes from A on.
    template <int A, class Real, class Index>
    EAGLE_INLINE static Real blend(const double* values, const detail::Axes& axes, const Vec<Real, D>& shares,
                                   const Index& node) {
        if constexpr (A == D) {
            return detail::Axes::gather(values, node * width);
        } else {
            int stride = 1;
            for (int axis = A + 1; axis < D; ++axis) stride *= axes.cells(axis) + 1;
            const Real low = blend<A + 1>(values, axes, shares, node);
            const Real high = blend<A + 1>(values, axes, shares, node + stride);
            const Real line = aether::fma(shares[A], high, (1 - shares[A]) * low);
            const auto spoilt = aether::isnan(line);  // at a node, an infinite neighbour does not count
            return aether::select(spoilt && shares[A] == 0, low, aether::select(spoilt && shares[A] == 1, high, line));
        }
    }

    const detail::TableSource<double>* source_;  // no reference, so that a pass of repeatUntil can hold a copy
};

}  // namespace eagle::inline EAGLE_ABI

namespace eagle::detail::inline EAGLE_ABI {

template <int D, class T> struct GridView : UniformView<double> {
    TableSource<double> source;

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const GridField<D, T, W> argument(Stateless) const {
        return GridField<D, T, W>(source);
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
