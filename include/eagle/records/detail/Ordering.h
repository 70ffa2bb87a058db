// Brings staged rows into the order of their samples, with no sort: a scan of the samples' counts gives each its place.
// The work is cut into spans, each for a warp of a GPU or for one CPU thread.
#pragma once

#include <eagle/core/detail/Warp.h>
#include <eagle/data/detail/Fault.h>
#include <eagle/records/detail/Staging.h>

namespace eagle::detail::inline EAGLE_ABI {

/// Some bytes of each row, and the array that they go to.
struct RecordPart {
    stl::uint32_t offset;
    stl::uint32_t bytes;
    void* values;
};

struct RecordTotals {
    /// What `needed` is until a call has ended well.
    static constexpr stl::uint64_t unknown = ~stl::uint64_t{0};

    stl::uint64_t count;   // zero if the rows did not fit
    stl::uint64_t needed;  // how many were added
    stl::uint32_t listed;  // the count again, for only(records)
};

/// It crosses a plugin's boundary, as the argument of the kernel `eagle_order`.
struct Ordering {
    /// The first comes before the call's own work, and the others after it.
    enum class Pass : stl::uint8_t { Clear, Sum, Scan, Place };

    EagleRecordsSlot staging;  // its counts become the offsets, of which there is one more
    stl::uint64_t samples;
    stl::uint64_t capacity;
    stl::uint64_t rowBytes;
    stl::uint64_t spans;
    stl::uint64_t* sums;  // of each span's counts
    RecordTotals* totals;
    const RecordPart* parts;
    stl::uint32_t partCount;
    Pass pass;
    FaultOrigin origin;  // without a slot, too little room raises nothing

    EAGLE_HD void operator()(stl::uint64_t span) const {
        if (pass == Pass::Clear) clear(span);
        if (pass == Pass::Sum) sum(span);
        if (pass == Pass::Scan) scan(span);
        if (pass == Pass::Place) place(span);
    }

private:
    using Count = stl::uint64_t;

#ifdef __CUDA_ARCH__
    static constexpr Count lanes = lanesPerWarp;
    static constexpr Count block = 4 * lanes;

    EAGLE_INLINE static Count lane() { return threadIdx.x % lanes; }
    EAGLE_INLINE static Count ofLastLane(Count x) { return __shfl_sync(wholeWarp, x, lanes - 1); }

    EAGLE_INLINE static Count upToThisLane(Count x) {
        EAGLE_UNROLL
        for (unsigned distance = 1; distance < lanes; distance *= 2) {
            const Count lower = __shfl_up_sync(wholeWarp, x, distance);
            if (lane() >= distance) x += lower;
        }
        return x;
    }
#else
    static constexpr Count lanes = 1;
    static constexpr Count block = 16'384;

    EAGLE_INLINE static Count lane() { return 0; }
    EAGLE_INLINE static Count ofLastLane(Count x) { return x; }
    EAGLE_INLINE static Count upToThisLane(Count x) { return x; }
#endif

    EAGLE_INLINE static Count sumOf(const Count* values, Count first, Count end) {
        Count total = 0;
        for (Count k = first + lane(); k < end; k += lanes) total += values[k];
        return ofLastLane(upToThisLane(total));
    }

    EAGLE_INLINE Count firstSampleOf(Count span) const {
        return aether::min(span * (samples / spans / lanes + 1) * lanes, samples);
    }

    EAGLE_INLINE RecordTag* tags() const { return static_cast<RecordTag*>(staging.tags); }
    EAGLE_INLINE HeldPlaces* held() const { return static_cast<HeldPlaces*>(staging.held); }

    EAGLE_INLINE void clear(Count span) const {
        const Count end = firstSampleOf(span + 1);
        for (Count k = firstSampleOf(span) + lane(); k < end; k += lanes) staging.counts[k] = 0;
        if (span != 0 || lane() != 0) return;
        *staging.claimed = 0;
        *totals = {0, RecordTotals::unknown, 0};
        for (Count k = 0; k < staging.holders; ++k) held()[k] = {};
    }

    EAGLE_INLINE void sum(Count span) const {
        const Count total = sumOf(staging.counts, firstSampleOf(span), firstSampleOf(span + 1));
        if (lane() == 0) sums[span] = total;
        for (Count k = span; k < staging.holders; k += spans) {
            const Count end = aether::min(held()[k].end, staging.room);
            for (Count unused = held()[k].next; unused < end; ++unused) tags()[unused].sample = RecordTag::nobody;
        }
    }

    /// Which rows found room is a matter of chance, so unless all did, none is kept.
    EAGLE_INLINE void scan(Count span) const {
        Count before = sumOf(sums, 0, span);
        const Count needed = before + sumOf(sums, span, spans);
        const Count kept = needed <= capacity ? needed : 0;
        const Count end = firstSampleOf(span + 1);
        for (Count first = firstSampleOf(span); first < end; first += lanes) {
            const Count k = first + lane();
            const Count own = k < end ? staging.counts[k] : 0;
            const Count through = upToThisLane(own);
            if (k < end) staging.counts[k] = kept == 0 ? 0 : before + through - own;
            before += ofLastLane(through);
        }
        if (span != 0 || lane() != 0) return;
        staging.counts[samples] = kept;
        *totals = {kept, needed, static_cast<stl::uint32_t>(kept)};
        if (needed > capacity && origin.faults.taken != nullptr)
            origin.raise(Fault::Kind::TooManyRows, needed, capacity);
    }

    /// All spans move through the rows together, so a sample's next row finds its neighbour's line still in a cache.
    EAGLE_INLINE void place(Count span) const {
        const Count staged = totals->count == 0 ? 0 : aether::min(*staging.claimed, staging.room);
        for (Count first = span * block; first < staged; first += spans * block) {
            const Count end = aether::min(first + block, staged);
            for (Count k = first + lane(); k < end; k += lanes) {
                const RecordTag tag = tags()[k];
                if (tag.sample != RecordTag::nobody) moveRow(k, staging.counts[tag.sample] + tag.ordinal);
            }
        }
    }

    EAGLE_INLINE void moveRow(Count from, Count to) const {
        for (stl::uint32_t p = 0; p < partCount; ++p) {
            const RecordPart part = parts[p];
            const char* const source = static_cast<const char*>(staging.rows) + from * rowBytes + part.offset;
            char* const destination = static_cast<char*>(part.values) + to * part.bytes;
            const Count alignment = rowBytes | part.offset | part.bytes;
            if (alignment % 8 == 0) {
                copy<stl::uint64_t>(source, destination, part.bytes);
            } else if (alignment % 4 == 0) {
                copy<stl::uint32_t>(source, destination, part.bytes);
            } else {
                copy<char>(source, destination, part.bytes);
            }
        }
    }

    template <class Word> EAGLE_INLINE static void copy(const char* from, char* to, stl::uint32_t bytes) {
        EAGLE_ROLLED
        for (stl::uint32_t k = 0; k < bytes; k += sizeof(Word)) {
#ifdef __CUDA_ARCH__
            *reinterpret_cast<Word*>(to + k) = *reinterpret_cast<const Word*>(from + k);
#else
            __builtin_memcpy(to + k, from + k, sizeof(Word));
#endif
        }
    }
};

#ifdef __CUDACC__
/// Each block has whole warps.
template <class = void> __device__ __forceinline__ void orderOnGrid(const Ordering& ordering) {
    const stl::uint64_t span = (stl::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / lanesPerWarp;
    if (span < ordering.spans) ordering(span);
}

template <class = void> __global__ void orderKernel(const __grid_constant__ Ordering ordering) {
    orderOnGrid(ordering);
}
#endif

}  // namespace eagle::detail::inline EAGLE_ABI
