// Where rows wait while a call runs, in the order in which they came. Each has a tag that says where it belongs.
#pragma once

#include <eagle/core/detail/Abi.h>
#include <eagle/data/detail/Lanes.h>

namespace eagle::detail::inline EAGLE_ABI {

struct alignas(8) RecordTag {
    /// Stands for the padding of a packet, or for a place without a row.
    static constexpr stl::uint32_t nobody = ~stl::uint32_t{0};

    stl::uint32_t sample;
    stl::uint32_t ordinal;  // among that sample's rows
};

/// The places that a CPU thread has claimed and not yet filled. Threads would fight over a claim for each row.
struct alignas(64) HeldPlaces {
    static constexpr stl::uint64_t atOnce = 256;

    stl::uint64_t next;
    stl::uint64_t end;
};

struct RecordStaging : EagleRecordsSlot {
    CpuThread thread{};

    /// Stages `rowOf(lane)` for these lanes, and counts it. A row for which there is no room is only counted.
    template <class Mask, class Integers, class RowOf>
    EAGLE_INLINE void append(const Mask& lanes, const Integers& samples, Integers& ordinals, const RowOf& rowOf) const {
        using aether::detail::getLane;
        forLanes(lanes && samples != RecordTag::nobody, [&](int lane) {
            const stl::uint64_t place = claim();
            if (place >= room) return;
            static_cast<RecordTag*>(tags)[place] = {getLane(samples, lane), getLane(ordinals, lane)};
            static_cast<decltype(rowOf(0))*>(rows)[place] = rowOf(lane);
        });
        ordinals = aether::select(lanes && ordinals != RecordTag::nobody, ordinals + 1U, ordinals);
    }

private:
    EAGLE_INLINE stl::uint64_t claim() const {
#ifdef __CUDA_ARCH__
        return atomicAdd(reinterpret_cast<unsigned long long*>(claimed), 1);  // ptxas makes one of a warp's
#else
        HeldPlaces& own = static_cast<HeldPlaces*>(held)[thread.number() % holders];
        if (own.next == own.end) [[unlikely]] {
            own.next = __atomic_fetch_add(claimed, HeldPlaces::atOnce, __ATOMIC_RELAXED);
            own.end = own.next + HeldPlaces::atOnce;
        }
        return own.next++;
#endif
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
