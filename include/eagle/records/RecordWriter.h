// What a body sees of a Records column.
#pragma once

#include <eagle/records/detail/Staging.h>

namespace eagle::inline EAGLE_ABI {

/// What a body sees of a Records column: where its sample appends rows. W is the number of samples that the body sees
/// at once.
template <class T, int W = 1> class RecordWriter {
    using Tags = Vec<aether::detail::Packed<stl::uint32_t, W>, 2>;

public:
    /// The type of a row, as the body sees it.
    using value_type = aether::detail::Packed<T, W>;

    /// The library makes a writer for the body. `tags` holds each lane's sample, and the number of its rows so far.
    EAGLE_INLINE RecordWriter(const detail::RecordStaging& staging, Tags& tags) : staging_(&staging), tags_(&tags) {}

    /// Appends a row where `mask` holds.
    template <class Value, class Mask = bool> EAGLE_INLINE void add(const Value& value, Mask mask = true) const {
        staging_->append(detail::takingPart<W>(mask), (*tags_)[0], (*tags_)[1],
                         [&](int lane) { return detail::laneAs<T>(value, lane); });
    }

private:
    // These are no references, so that a pass of repeatUntil can hold a copy.
    const detail::RecordStaging* staging_;
    Tags* tags_;
};

}  // namespace eagle::inline EAGLE_ABI
