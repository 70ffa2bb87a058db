// Moves random streams to or from their packed places, on either back end.
#pragma once

#include <eagle/filtering/detail/MoveKernel.h>
#include <eagle/random/detail/RandomView.h>

namespace eagle::detail::inline EAGLE_ABI {

template <Generator G> struct StreamMove : compaction::Move<typename Source<G, 1>::State> {
    using Move = compaction::Move<typename Source<G, 1>::State>;

    const RandomSeed* fullSeed;
    RandomSeed* packedSeed;

    /// How many streams move. One caller says that it is the first.
    EAGLE_INLINE stl::size_t count(bool first) const {
        if (first && this->packs) *packedSeed = *fullSeed;
        return Move::count(first);
    }

    EAGLE_INLINE void operator()(stl::size_t k) const {
        const auto sample = onlySample(this->samples.indices[k]);
        if constexpr (G == Generator::Xoshiro) {
            if (!this->packs) return Move::operator()(k);
            // A stream is seeded before it leaves its place.
            this->packed.store(onlySample(k), RandomView<double, G>{this->full, fullSeed}.load(sample));
        } else {
            // The second word is the shift. It takes up the move, so the index stays.
            const Vec<stl::uint64_t, 2> distance{0, sample.first() - k};
            if (this->packs) {
                this->packed.store(onlySample(k), this->full.load(sample) + distance);
            } else {
                this->full.store(sample, this->packed.load(onlySample(k)) - distance);
            }
        }
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
