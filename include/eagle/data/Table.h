// What a body sees of a table(array) column.
#pragma once

#include <aether/RepeatUntil.h>
#include <aether/detail/Packed.h>
#include <eagle/data/detail/Fault.h>

namespace eagle::detail {

/// Where a table's values are, and whom to tell of a bad index.
template <class T> struct TableSource {
    const aether::detail::Component<T>* data;
    stl::size_t length;
    FaultOrigin origin;
};

struct Workspace;

inline namespace EAGLE_ABI {
struct GridTable;
}

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// What a body sees of a `table` column: a read-only array that it indexes freely. W is the number of samples that the
/// body sees at once.
template <class T, int W = 1> class Table {
public:
    /// The library makes a table for the body.
    EAGLE_INLINE explicit Table(const detail::TableSource<T>& source) : source_(&source) {}

    /// The array's length.
    EAGLE_INLINE stl::size_t size() const { return source_->length; }

    /// The value at `index` where `mask` holds, and zero elsewhere. An index out of range also gives zero, and is
    /// reported as an error once the call has finished. The error names the first such index; Device::synchronize says
    /// when it arrives from a GPU.
    template <class Index, class Mask = bool> EAGLE_INLINE auto at(Index index, Mask mask = true) const {
        static_assert(stl::is_integral_v<aether::detail::Element<Index>>,
                      "a table's index is an integer: write at(eagle::convert<int>(x))");
        using aether::detail::getLane;
        return aether::detail::fromLanes<T, W>(
            [&](int lane) { return getLane(mask, lane) ? lookUp(getLane(index, lane), lane) : T{}; });
    }

private:
    friend detail::GridTable;
    friend detail::Workspace;

    template <class Index> EAGLE_INLINE T lookUp(Index index, int lane) const {
        const auto position = static_cast<stl::uint64_t>(index);
        T value{};
        if (position < source_->length) [[likely]] {
            EAGLE_UNROLL
            for (int k = 0; k < aether::detail::componentCount<T>; ++k) {
                aether::detail::component(value, k) = source_->data[k * source_->length + position];
            }
        } else if (W == 1 || (aether::detail::IdleLanes::now() >> lane & 1U) == 0) {
            source_->origin.raise(detail::Fault::Kind::TableIndex, index, source_->length);
        }
        return value;
    }

    const detail::TableSource<T>* source_;  // no reference, so that a pass of repeatUntil can hold a copy
};

}  // namespace eagle::inline EAGLE_ABI
