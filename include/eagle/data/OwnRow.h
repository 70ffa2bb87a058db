// What a body sees of a row(array) column.
#pragma once

#include <eagle/data/detail/Fault.h>
#include <eagle/data/detail/Lanes.h>

namespace eagle::detail {

/// Entry j of sample i is `data[j * samples + i]`.
template <class T> struct RowSource {
    T* data;
    stl::size_t length;
    stl::size_t samples;
    FaultOrigin origin;
};

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// What a body sees of a `row` column: the sample's own values, which stay in memory, and which it indexes with any
/// integer. W is the number of samples that the body sees at once. An index out of range reads zero or writes nothing,
/// and is reported as an error once the call has finished.
template <class T, int W = 1, bool Writable = true> class OwnRow {
    using Indices = aether::detail::Packed<stl::uint64_t, W>;

public:
    /// The library makes a row for the body.
    EAGLE_INLINE OwnRow(const detail::RowSource<T>& source, const Indices& samples)
        : source_(&source), samples_(&samples) {}

    /// The row's length.
    EAGLE_INLINE stl::size_t size() const { return source_->length; }

    /// The value at `index` where `mask` holds, and zero elsewhere.
    template <class Index, class Mask = bool> EAGLE_INLINE auto at(Index index, Mask mask = true) const {
        auto values = aether::detail::broadcast<W>(T{});
        visit(index, mask, [&](int lane, const T& entry) { aether::detail::setLane(values, lane, entry); });
        return values;
    }

    /// Replaces the value at `index` where `mask` holds.
    template <class Index, class Value, class Mask = bool>
    EAGLE_INLINE void set(Index index, const Value& value, Mask mask = true) const {
        static_assert(Writable, "this row was given as row(in(array)), so it cannot be set");
        visit(index, mask, [&](int lane, T& entry) { entry = detail::laneAs<T>(value, lane); });
    }

private:
    template <class Index, class Mask, class Visit>
    EAGLE_INLINE void visit(const Index& index, const Mask& mask, const Visit& use) const {
        using aether::detail::getLane;
        static_assert(stl::is_integral_v<aether::detail::Element<Index>>,
                      "a row's index is an integer: write at(eagle::convert<int>(x))");
        detail::forLanes(detail::takingPart<W>(mask), [&](int lane) {
            if (const auto place = static_cast<stl::uint64_t>(getLane(index, lane)); place < size()) [[likely]] {
                use(lane, source_->data[place * source_->samples + getLane(*samples_, lane)]);
            } else {
                source_->origin.raise(detail::Fault::Kind::RowIndex, getLane(index, lane), size());
            }
        });
    }

    // These are no references, so that a pass of repeatUntil can hold a copy.
    const detail::RowSource<T>* source_;
    const Indices* samples_;
};

}  // namespace eagle::inline EAGLE_ABI
