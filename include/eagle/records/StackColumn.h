// A column that gives each sample a stack, for work that it will do later, such as a particle's secondaries.
#pragma once

#include <eagle/records/detail/LaneMemory.h>
#include <eagle/records/detail/Views.h>

namespace eagle {
namespace detail {

template <class T> struct StackColumn {
    std::int64_t depth;
};

}  // namespace detail

/// A column that gives each sample a Stack with room for `depth` values, each a number, a Vec or a plain struct. It is
/// empty when its sample starts, and what is left on it when the sample ends is lost, also at a step limit.
///
/// Only the samples that are being worked on have memory for one. A GPU works on fewer samples at a time if their
/// stacks would take more than an eighth of its memory. On a CPU, set the number of threads before recording the call:
/// a replay on more threads is refused.
template <class T> detail::StackColumn<T> stack(std::int64_t depth) {
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
                  "a stack's values must be trivially copyable, and have a default constructor");
    return {depth};
}

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <class T> StackView<T> viewOf(Binder& binder, const StackColumn<T>& column) {
    const Stacks stacks = bindStacks(binder, column.depth, sizeof(T));
    binder.scanForAddressesIn<T>();
    return {{static_cast<T*>(stacks.data), static_cast<std::size_t>(column.depth), binder.origin()}, stacks.holders};
}

}  // namespace eagle::detail::inline EAGLE_ABI
