// Copies and fills that can be recorded. Those of arrays are element-wise, and cover a pipeline's logical size exactly.
#pragma once

#include <eagle/data/detail/HostColumn.h>
#include <eagle/run/ForEach.h>
#include <eagle/run/detail/Task.h>

namespace eagle::detail {

template <class T> InColumn<T> sourceColumn(const Array<T>& array) { return {array}; }
template <class T> HostColumn<T, false> sourceColumn(const HostArray<T>& array) { return {array}; }
template <class T> OutputColumn<T> destinationColumn(const Array<T>& array) { return {array, T{}}; }
template <class T> HostColumn<T, true> destinationColumn(const HostArray<T>& array) { return {array}; }

template <class T> struct CopyValue {
    const T* from;
    T* to;
    EAGLE_HD void operator()(const Samples&) const { *to = *from; }
};

template <class T> struct SetValue {
    T value;
    T* to;
    EAGLE_HD void operator()(const Samples&) const { *to = value; }
};

struct CopyElement {
    EAGLE_HD void operator()(const auto& from, auto& to) const { to = from; }
};

struct KeepElement {
    EAGLE_HD void operator()(auto&) const {}
};

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// Copies between Arrays and HostArrays of one length, or between Scalars and arrays of length 1. It does not wait, and
/// can be recorded. Throws if the lengths differ or the two overlap.
template <class Source, class To> void copy(const Target& target, const Source& source, const To& to) {
    using detail::isA;
    const auto& from = detail::handleOf(source);
    using From = std::remove_cvref_t<decltype(from)>;
    static_assert(
        (isA<From, Array> || isA<From, HostArray> || isA<From, Scalar>) &&
            (isA<To, Array> || isA<To, HostArray> || isA<To, Scalar>),
        "copy takes Arrays, Scalars and HostArrays. Queued work cannot use a std::vector: put the values in a "
        "HostArray, or call upload() or download()");
    using T = typename From::value_type;
    static_assert(std::is_same_v<T, typename To::value_type>, "copy does not convert; write a forEach that does");

    detail::Binder binder("copy", target);
    if constexpr (isA<From, Scalar> || isA<To, Scalar>) {
        const detail::CopyValue<T> task{detail::oneValue(binder, from, false), detail::oneValue(binder, to, true)};
        detail::submitTask(binder, task);
    } else {
        detail::forEach(std::move(binder), detail::CopyElement{}, detail::sourceColumn(from),
                        detail::destinationColumn(to));
    }
}

/// Sets every element to `value`. It does not wait, and can be recorded.
template <class T> void fill(const Target& target, const Array<T>& array, const std::type_identity_t<T>& value) {
    detail::forEach(detail::Binder("fill", target), detail::KeepElement{}, detail::OutputColumn<T>{array, value});
}

/// The same for the active samples of `only(scanner)`.
template <class T>
void fill(const Target& target, const detail::Only& only, const Array<T>& array, const std::type_identity_t<T>& value) {
    detail::forEach(detail::Binder("fill", target, only), detail::KeepElement{}, detail::OutputColumn<T>{array, value});
}

/// The same for a Scalar.
template <class T> void fill(const Target& target, const Scalar<T>& scalar, const std::type_identity_t<T>& value) {
    detail::Binder binder("fill", target);
    detail::submitTask(binder, detail::SetValue<T>{value, detail::oneValue(binder, scalar, true)});
}

}  // namespace eagle::inline EAGLE_ABI
