// Moves random streams to or from their packed places, on either back end.
#pragma once

#include <eagle/filtering/detail/MoveKernel.h>
#include <eagle/random/detail/RandomView.h>

namespace eagle::detail::inline EAGLE_ABI {

/// The columns hold each sample's number of draws and its shift. The shift takes up the move, so the index stays.
struct StreamMove : compaction::Move<Vec<stl::uint64_t, 2>> {
    const RandomSeed* fullSeed;
    RandomSeed* packedSeed;

    /// How many streams move. One caller says that it is the first.
    EAGLE_INLINE stl::size_t count(bool first) const {
        if (first && packs) *packedSeed = *fullSeed;
        return Move::count(first);
    }

    EAGLE_INLINE void operator()(stl::size_t k) const {
        const stl::size_t sample = samples.indices[k];
        const Vec<stl::uint64_t, 2> distance{0, sample - k};
        if (packs) {
            packed.store(onlySample(k), full.load(onlySample(sample)) + distance);
        } else {
            full.store(onlySample(sample), packed.load(onlySample(k)) - distance);
        }
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
