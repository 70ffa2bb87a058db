// A tally's memory: 128-bit integers that any number of threads add into, so that no order of addition can matter.
#pragma once

#include <eagle/core/Config.h>

#if !defined(__CUDACC_RTC__) && !defined(EAGLE_DEPLOYED)
#include <omp.h>
#endif

namespace eagle::detail {

/// What one CPU thread has added to a cell, and not yet passed on.
struct HeldSum {
    stl::uint64_t cell;
    stl::int64_t sum;
};

/// Cell k is `high[k] * 2^64 + low[k]` in two's complement, plus whatever the CPU's threads hold for it.
struct TallyCells {
    /// Entries after each cache, where an evicted sum waits while its cell is fetched.
    static constexpr unsigned waiting = 32;

    unsigned long long* low;
    unsigned long long* high;
    HeldSum* held;      // a direct-mapped cache for each thread, so that a busy cell is never fought over
    unsigned heldEach;  // a power of two
    unsigned holders;   // how many threads have one

    EAGLE_HD HeldSum* cacheOf(stl::size_t thread) const {
        return thread < holders ? held + thread * (heldEach + waiting) : nullptr;
    }

    /// The calling thread's cache, or null.
    EAGLE_HD HeldSum* cache() const {
#if defined(__CUDA_ARCH__)
        return nullptr;
#elif defined(EAGLE_DEPLOYED)
        return held;  // a plugin has no OpenMP; each thread's job points at its own
#else
        return cacheOf(omp_get_thread_num());
#endif
    }

    EAGLE_HD void add([[maybe_unused]] HeldSum* cache, stl::uint64_t cell, stl::int64_t amount) const {
#ifndef __CUDA_ARCH__
        if (cache != nullptr) {
            hold(cache, cache[cell & (heldEach - 1)], cell, amount);
            return;
        }
#endif
        if (amount != 0) addShared(cell, amount);
    }

    /// For a packet, all of whose lanes it visits: a loop over some would end where no processor foresees it.
    template <class Cells, class Amounts>
    EAGLE_INLINE void addEach(HeldSum* cache, const Cells& cells, const Amounts& amounts) const {
#ifndef __CUDA_ARCH__
        struct {
            stl::uint64_t cells[Cells::width];
            stl::int64_t amounts[Cells::width];
        } lanes;
        __builtin_memcpy(lanes.cells, &cells, sizeof lanes.cells);
        __builtin_memcpy(lanes.amounts, &amounts, sizeof lanes.amounts);
        asm("" : "+m"(lanes));  // loads are cheaper than the shuffles that would take their place
        if (cache == nullptr) [[unlikely]] {
            for (int lane = 0; lane < Cells::width; ++lane) add(cache, lanes.cells[lane], lanes.amounts[lane]);
            return;
        }
        const stl::uint64_t last = heldEach - 1;
        EAGLE_UNROLL
        for (int lane = 0; lane < Cells::width; ++lane) {
            hold(cache, cache[lanes.cells[lane] & last], lanes.cells[lane], lanes.amounts[lane]);
        }
#endif
    }

    /// Moves all that the threads hold into the cells, while none of them is adding.
    void passOn() const {
        for (HeldSum* entry = held; entry != held + stl::size_t{holders} * (heldEach + waiting); ++entry) {
            if (entry->sum == 0) continue;
            addShared(entry->cell, entry->sum);
            entry->sum = 0;
        }
    }

private:
    /// An atomic addition stalls a CPU until its memory has arrived. So that is fetched when a sum enters the cache,
    /// and again when it is evicted, and the addition that is made then is that of an earlier sum.
    EAGLE_INLINE void hold([[maybe_unused]] HeldSum* cache, [[maybe_unused]] HeldSum& entry,
                           [[maybe_unused]] stl::uint64_t cell, [[maybe_unused]] stl::int64_t amount) const {
#ifndef __CUDA_ARCH__
        stl::int64_t sum = 0;
        if (__builtin_expect(entry.cell == cell, 1) &&
            __builtin_expect(!__builtin_add_overflow(entry.sum, amount, &sum), 1)) {
            entry.sum = sum;
            return;
        }
        if (amount == 0) return;
        __builtin_prefetch(low + cell, 0, 2);
        if (entry.sum != 0) {
            __builtin_prefetch(low + entry.cell, 1);
            HeldSum& earlier = cache[heldEach + entry.cell % waiting];
            if (earlier.sum != 0) addShared(earlier.cell, earlier.sum);
            earlier = entry;
        }
        entry = {cell, amount};
#endif
    }

    EAGLE_HD static unsigned long long fetchAdd(unsigned long long& word, unsigned long long amount) {
#ifdef __CUDA_ARCH__
        return atomicAdd(&word, amount);
#else
        return __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
#endif
    }

    /// Whoever makes the low word wrap takes the carry to the high one.
    EAGLE_HD void addShared(stl::uint64_t cell, stl::int64_t amount) const {
        const auto bits = static_cast<unsigned long long>(amount);
        const int carry = int{fetchAdd(low[cell], bits) > ~bits} - int{amount < 0};
        if (carry != 0) fetchAdd(high[cell], carry);
    }
};

/// The cells form rows: one for each bin, and one for each kind of refused deposit. A sample adds into the place in a
/// row that its index gives, modulo `places`. That is a multiple of the batches, which on a GPU spreads a busy bin over
/// many addresses. A bin's row ends with `tinyPlaces` cells that count the deposits which round to zero.
/// After all rows comes a cell for each bin, which adds up what rounding has done to its coarse deposits.
struct TallyLayout {
    enum Refusal : stl::uint8_t { outOfRange, nonFinite, overflowed, refusals };

    /// Twice a deposit's number of units must fit a 64-bit integer.
    static constexpr double mostUnits = 0x1p62;

    /// A deposit of fewer units is coarse. Rounding changes any other by less than a hundred-thousandth of itself.
    static constexpr double coarseUnits = 0x1p16;

    /// Rounding is measured in this many parts of a unit.
    static constexpr stl::int64_t partsInUnit = 1 << 19;

    /// The shares of a total that deposits below the resolution, and rounding, may always make up.
    static constexpr double mostLost = 1e-6;
    static constexpr double mostRounding = 1e-5;

    EAGLE_HD static bool matters(double error, double share, double total, double standardError) {
        const double size = error < 0 ? -error : error;
        return size > share * (total < 0 ? -total : total) && !(size <= 0.1 * standardError);
    }

    stl::uint64_t bins;
    stl::uint32_t places;
    stl::uint32_t tinyPlaces;  // a power of two
    double perUnit;            // 1 / resolution

    EAGLE_HD stl::uint64_t rowStart(stl::uint64_t row) const { return row * (places + tinyPlaces); }
    EAGLE_HD stl::uint64_t tinyCell(stl::uint64_t bin, unsigned place) const {
        return rowStart(bin) + places + (place & (tinyPlaces - 1));
    }
    EAGLE_HD stl::uint64_t roundingCell(stl::uint64_t bin) const { return rowStart(bins + refusals) + bin; }
    EAGLE_HD stl::uint64_t cells() const { return roundingCell(bins); }
};

}  // namespace eagle::detail
