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

/// A stack with room for `depth` values, which is empty when its sample starts. Only the samples that are being worked
/// on have memory for one.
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
