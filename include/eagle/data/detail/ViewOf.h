// Turns each kind of column into its view, and tells the Binder what the column touches.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/data/detail/Views.h>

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

template <class T> ScalarView<T> viewOf(Binder& binder, const Scalar<T>& scalar) {
    binder.use(Handles::buffer(scalar), false);
    binder.scanForAddressesIn<T>();
    return {{}, scalar.data()};
}

template <class T> ScalarView<T> viewOf(Binder& binder, const ReadOnly<Scalar<T>>& column) {
    return detail::viewOf(binder, column.handle);
}

template <class T> LocalView<T> viewOf(Binder& binder, const LocalColumn<T>& column) {
    binder.next();
    binder.scanForAddresses(column.start);
    return {{}, column.start};
}

inline IndexView viewOf(Binder& binder, IndexColumn) {
    binder.next();
    return {{}, binder.bindFirstIndex()};
}

// It returns auto, so that this error comes before any that the wrong column causes in the body.
template <class Other> auto viewOf(Binder&, const Other&) {
    static_assert(aether::detail::never<Other>,
                  "a column is an Array, in(array), table(array), a Scalar, local(value), sampleIndex, a Scanner, a "
                  "Random or a Tally. Make a constant a member of the body, and put a std::vector into an Array");
    return IndexView{};
}

template <class Column> using ViewOf = decltype(viewOf(std::declval<Binder&>(), std::declval<const Column&>()));

template <class V> inline constexpr bool hasLength = requires(V view) { view.length; };

}  // namespace eagle::detail::inline EAGLE_ABI
