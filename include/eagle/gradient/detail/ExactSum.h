// Sums of doubles without rounding, so that their order changes no bit. Unlike a Tally's, they need no resolution: each
// is a fixed-point number that spans all doubles.
#pragma once

#include <eagle/gradient/detail/Workspace.h>

#ifndef __CUDACC__
#include <sched.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

/// A table of `words` zeros for each copy of each sum. Threads that add to different copies do not wait for each other,
/// and their number is a power of two.
struct ExactSums {
    // A double spans three digits of this size, and a word then has room for the carries of 2^36 terms.
    static constexpr int digitBits = 27;
    static constexpr int digits = 78;
    static constexpr int words = digits + 2;  // the last two count the terms that are infinite, by sign. A NaN is both

    template <class Sums, class Copies, class Samples, class Index, class Terms, class Mask>
    EAGLE_INLINE static void add(const Sums& sums, const Copies& copies, const Samples& samples, const Index& index,
                                 const Terms& terms, const Mask& mask) {
        using aether::detail::getLane;
        const stl::size_t count = getLane(copies, 0);
        const stl::size_t copy = worker() & (count - 1);
        Workspace::forSamples(mask && terms != 0, samples, [&](int lane) {
            const stl::size_t first = (getLane(index, lane) * count + copy) * words;
            if (first < sums.size()) addTo(Workspace::of(sums) + first, getLane(terms, lane));
        });
    }

    /// Within an ulp of the exact sum, and a function of that alone.
    template <class Sums, class Copies, class Index>
    EAGLE_INLINE static auto total(const Sums& sums, const Copies& copies, const Index& index) {
        using aether::detail::getLane;
        const stl::size_t count = getLane(copies, 0);
        return aether::detail::fromLanes<double, aether::detail::widthOf<Index>>(
            [&](int lane) { return totalOf(Workspace::of(sums) + getLane(index, lane) * count * words, count); });
    }

private:
    static constexpr stl::int64_t base = stl::int64_t{1} << digitBits;

#ifdef __CUDA_ARCH__
    __device__ static unsigned worker() { return blockIdx.x * blockDim.x + threadIdx.x; }

    __device__ static void raise(stl::int64_t& word, stl::int64_t by) {
        atomicAdd(reinterpret_cast<unsigned long long*>(&word), static_cast<unsigned long long>(by));
    }
#else
    static unsigned worker() { return sched_getcpu(); }
    static void raise(stl::int64_t& word, stl::int64_t by) { __atomic_fetch_add(&word, by, __ATOMIC_RELAXED); }
#endif

    EAGLE_OUT_OF_LINE static void addTo(stl::int64_t* sum, double term) {
        if (!aether::isfinite(term)) [[unlikely]] {
            raise(sum[digits], term < 0 ? 0 : 1);
            raise(sum[digits + 1], term > 0 ? 0 : 1);
            return;
        }
        constexpr stl::uint64_t leadingBit = stl::uint64_t{1} << 52;
        const auto bits = aether::detail::reinterpreted<stl::uint64_t>(term);
        const auto exponent = static_cast<int>(bits / leadingBit % 2048);
        const stl::uint64_t significand = bits % leadingBit + (exponent > 0 ? leadingBit : 0);
        const int lowestBit = aether::max(exponent - 1, 0);
        const int shift = lowestBit % digitBits;
        const auto upper = static_cast<stl::int64_t>(significand >> (digitBits - shift));
        const stl::int64_t sign = term < 0 ? -1 : 1;
        sum += lowestBit / digitBits;
        raise(sum[0], sign * static_cast<stl::int64_t>((significand << shift) % base));
        raise(sum[1], sign * (upper % base));
        raise(sum[2], sign * (upper / base));
    }

    /// The digits run from -base / 2 to base / 2, so a negative sum needs no other treatment.
    EAGLE_INLINE static double totalOf(const stl::int64_t* sum, stl::size_t copies) {
        const auto word = [&](int k) {
            stl::int64_t all = 0;
            for (stl::size_t copy = 0; copy < copies; ++copy) all += sum[copy * words + k];
            return all;
        };
        double total = 0;
        double unit = 0x1p-1074;
        stl::int64_t carry = 0;
        EAGLE_ROLLED
        for (int k = 0; k < digits; ++k) {
            const stl::int64_t value = word(k) + carry;
            carry = (value + base / 2) >> digitBits;
            total += static_cast<double>(value - carry * base) * unit;
            unit = k == 1 ? 0x1p-1020 : unit * base;  // a thread may have been told to take subnormals for zero
        }
        const double infinity = unit;
        if (word(digits) != 0) return word(digits + 1) != 0 ? 0 * infinity : infinity;
        if (word(digits + 1) != 0) return -infinity;
        return carry == 0 ? total : static_cast<double>(carry) * infinity;
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
