// Moves random streams to or from their packed places, on either back end.
#pragma once

#include <eagle/filtering/detail/MoveKernel.h>
#include <eagle/random/detail/RandomView.h>

namespace eagle::detail::inline EAGLE_ABI {

/// The columns hold each sample's number of draws and its shift. The shift takes up the move, so the index stays.
struct StreamMove {
    compaction::Move<Vec<stl::uint64_t, 2>> columns;
    const RandomSeed* fullSeed;
    RandomSeed* packedSeed;

    /// How many streams move. One caller says that it is the first.
    EAGLE_INLINE stl::size_t start(bool first) const {
        if (first && columns.packs) *packedSeed = *fullSeed;
        return columns.count(first);
    }

    EAGLE_INLINE void operator()(stl::size_t k) const {
        const stl::size_t sample = columns.samples.indices[k];
        const Vec<stl::uint64_t, 2> distance{0, sample - k};
        if (columns.packs) {
            columns.packed.store(onlySample(k), columns.full.load(onlySample(sample)) + distance);
        } else {
            columns.full.store(onlySample(sample), columns.packed.load(onlySample(k)) - distance);
        }
    }
};

#ifdef __CUDACC__
template <class Move = StreamMove> __global__ void streamMoveKernel(const __grid_constant__ Move move) {
    awaitEarlierKernel();
    const stl::size_t first = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const stl::size_t count = move.start(first == 0);
    for (stl::size_t k = first; k < count; k += stl::size_t{gridDim.x} * blockDim.x) move(k);
}
#endif

}  // namespace eagle::detail::inline EAGLE_ABI
