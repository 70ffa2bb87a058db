// The kinds of column that are made of arrays and values. A call's columns become its body's arguments, in order.
// Each kind has a `viewOf`, which tells the Binder what the column touches, and makes the view that a kernel holds.
#pragma once

#include <eagle/data/HostArray.h>
#include <eagle/data/detail/Binder.h>
#include <eagle/data/detail/Views.h>

namespace eagle {
namespace detail {

template <class T> struct InColumn {
    Array<T> array;

    /// For the parameters that are only ever read.
    operator const Array<T>&() const { return array; }
};

template <class T> struct TableColumn {
    Array<T> array;
};

template <class T> struct LocalColumn {
    T start;
};

template <class T> struct OutputColumn {
    Array<T> array;
    T start;
};

template <class T, bool Writable> struct RowColumn {
    Buffer buffer;
    std::size_t length;
};

struct IndexColumn {};

template <class Handle> struct ReadOnly {
    Handle handle;
};

template <class X, template <class> class Handle> inline constexpr bool isA = false;
template <class T, template <class> class Handle> inline constexpr bool isA<Handle<T>, Handle> = true;

/// The handle itself, with or without in().
template <class Handle> const Handle& handleOf(const Handle& handle) { return handle; }  // NOLINT(*-const-ref-from-*)
template <class Handle> const Handle& handleOf(const ReadOnly<Handle>& column) { return column.handle; }
template <class T> const Array<T>& handleOf(const InColumn<T>& column) { return column.array; }

}  // namespace detail

/// A column that gives the body the sample's own element, read-only.
template <class T> detail::InColumn<T> in(const Array<T>& array) { return {array}; }

/// Marks a Scalar or a HostArray as read-only, for the calls that could otherwise write it: once, onHost and onStream.
template <class T> detail::ReadOnly<Scalar<T>> in(const Scalar<T>& scalar) { return {scalar}; }
template <class T> detail::ReadOnly<HostArray<T>> in(const HostArray<T>& array) { return {array}; }

/// A column that gives the body the whole array as a read-only Table, to index with `at`. Its length is its own.
template <class T> detail::TableColumn<T> table(const Array<T>& array) { return {array}; }

/// A column that gives the body an OwnRow: the sample's own `length` values, which stay in memory, to index with `at`
/// and `set`. Among n samples, value j of sample i is element `j * n + i` of the array.
template <class T> detail::RowColumn<T, true> row(const Array<T>& array, std::size_t length) {
    static_assert(!aether::detail::isVec<T>, "the components of a Vec make a row already: write row(array)");
    return {detail::Handles::buffer(array), length};
}

/// The same, read-only.
template <class T> detail::RowColumn<T, false> row(const detail::InColumn<T>& column, std::size_t length) {
    return {eagle::row(column.array, length).buffer, length};
}

/// A row of the N components of the sample's Vec.
template <class T, int N> detail::RowColumn<T, true> row(const Array<Vec<T, N>>& array) {
    return {detail::Handles::buffer(array), N};
}

/// The same, read-only.
template <class T, int N> detail::RowColumn<T, false> row(const detail::InColumn<Vec<T, N>>& column) {
    return {detail::Handles::buffer(column.array), N};
}

/// A variable of the sample's own that starts at this value, with no memory behind it.
template <class T> detail::LocalColumn<T> local(const T& start) { return {start}; }

/// The sample's index, as a std::uint64_t.
inline constexpr detail::IndexColumn sampleIndex;

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <class T> ArrayView<T, true> viewOf(Binder& binder, const Array<T>& array) {
    binder.perSample(Handles::buffer(array), true, sizeof(Component<T>));
    return {{}, array.data(), array.size()};
}

template <class T> ArrayView<T, false> viewOf(Binder& binder, const InColumn<T>& column) {
    binder.perSample(Handles::buffer(column.array), false, sizeof(Component<T>));
    return {{}, column.array.data(), column.array.size()};
}

template <class T> OutputView<T> viewOf(Binder& binder, const OutputColumn<T>& column) {
    return {detail::viewOf(binder, column.array), column.start};
}

template <class T> TableView<T> viewOf(Binder& binder, const TableColumn<T>& column) {
    return {{}, binder.table(column.array)};
}

template <class T, bool Writable> RowView<T, Writable> viewOf(Binder& binder, const RowColumn<T, Writable>& column) {
    const std::size_t samples = binder.rows(column.buffer, Writable, column.length, sizeof(T));
    return {{}, {static_cast<T*>(column.buffer.memory.get()), column.length, samples, binder.origin()}};
}

template <class T> ScalarView<T> viewOf(Binder& binder, const Scalar<T>& scalar) {
    binder.use(Handles::buffer(scalar), false);
    binder.scanForAddressesIn<T>();
    return {{}, scalar.data()};
}

template <class T> ScalarView<T> viewOf(Binder& binder, const ReadOnly<Scalar<T>>& column) {
    return detail::viewOf(binder, column.handle);
}

// begin: local
template <class T> LocalView<T> viewOf(Binder& binder, const LocalColumn<T>& column) {
    binder.next();
    binder.scanForAddresses(column.start);
    return {{}, column.start};
}
// end: local

inline IndexView viewOf(Binder& binder, IndexColumn) {
    binder.next();
    return {{}, binder.bindFirstIndex()};
}

// It returns auto, so that this error comes before any that the wrong column causes in the body.
template <class Other> auto viewOf(Binder&, const Other&) {
    static_assert(aether::detail::never<Other>,
                  "a column is an Array, in(array), table(array), row(array), a Scalar, local(value), sampleIndex, a "
                  "Scanner, a Random, a Tally, an Interpolant, Records or a stack. Make a constant a member of the "
                  "body, and put a "
                  "std::vector into an Array");
    return IndexView{};
}

template <class Column> using ViewOf = decltype(viewOf(std::declval<Binder&>(), std::declval<const Column&>()));

template <class V> inline constexpr bool hasLength = requires(V view) { view.length; };
template <class T, bool Writable> inline constexpr bool hasLength<RowView<T, Writable>> = true;

}  // namespace eagle::detail::inline EAGLE_ABI
