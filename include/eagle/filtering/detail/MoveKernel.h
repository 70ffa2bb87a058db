// Moves the active samples of a column to or from a packed array, on either back end.
#pragma once

#include <eagle/data/detail/Fault.h>
#include <eagle/data/detail/Samples.h>
#include <eagle/run/detail/Job.h>
#ifdef __CUDACC__
#include <eagle/run/detail/KernelOrder.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::compaction {

template <class T> struct Move {
    ArrayView<T, true> full;
    ArrayView<T, true> packed;
    bool packs;
    FaultSlot faults;
    const char* operation;
    Samples samples;

    /// How many samples can move. If that is not all of them and `reports` is set, it says so.
    EAGLE_INLINE stl::size_t count(bool reports) const {
        const stl::size_t active = samples.count();
        if (active <= packed.length) return active;
        if (reports) faults.raise(Fault{operation, 0, false, active, packed.length, Fault::Kind::PackedTooShort});
        return packed.length;
    }

    EAGLE_INLINE void operator()(stl::size_t k) const {
        const auto sample = onlySample(samples.indices[k]);
        if (packs) {
            packed.store(onlySample(k), full.load(sample));
        } else {
            full.store(sample, packed.load(onlySample(k)));
        }
    }
};

#ifdef __CUDACC__
template <class AnyMove> __global__ void moveKernel(const __grid_constant__ AnyMove move) {
    awaitEarlierKernel();
    const stl::size_t first = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const stl::size_t count = move.count(first == 0);
    for (stl::size_t k = first; k < count; k += stl::size_t{gridDim.x} * blockDim.x) move(k);
}
#endif

}  // namespace eagle::detail::inline EAGLE_ABI::compaction
