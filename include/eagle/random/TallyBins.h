// What a body sees of a Tally column.
#pragma once

#include <eagle/data/detail/Lanes.h>
#include <eagle/random/detail/TallyCells.h>

namespace eagle::inline EAGLE_ABI {

/// Bins to add into. W is the number of samples that the body sees at once.
template <int W = 1> class TallyBins {
    using Layout = detail::TallyLayout;
    using Places = aether::detail::Packed<int, W>;

public:
    /// A lane with a negative place is the padding of a packet, and adds nothing.
    EAGLE_INLINE TallyBins(const Layout& layout, const detail::TallyCells& cells, const Places& places)
        : layout_(&layout), cells_(&cells), places_(&places) {}

    EAGLE_INLINE stl::size_t size() const { return layout_->bins; }

    /// Adds `value`, rounded to the resolution, to a bin where `mask` holds. What cannot be added is counted, and
    /// Tally::download reports it.
    template <class Bin, class Value, class Mask = bool>
    EAGLE_INLINE void add(Bin bin, Value value, Mask mask = true) const {
        using aether::detail::Element;
        using aether::detail::getLane;
        static_assert(stl::is_integral_v<Element<Bin>>,
                      "a tally's bin is an integer: write add(eagle::convert<int>(eagle::floor(x)), value)");
        static_assert(stl::is_arithmetic_v<Element<Value>>, "a deposit is a plain number, such as a double");
        unsigned lanes = aether::detail::laneBits(detail::takingPart<W>(mask) && *places_ >= 0);
        if (lanes == 0) return;
        detail::HeldSum* const cache = cells_->cache();
        EAGLE_ROLLED
        do {
            const int lane = lowest(lanes);
            const Entry entry = entryFor(cache, getLane(bin, lane), getLane(value, lane), getLane(*places_, lane));
            if (entry.amount != 0) cells_->add(cache, entry.cell, entry.amount);
            lanes &= lanes - 1;
        } while (W > 1 && lanes != 0);
    }

private:
    struct Entry {
        stl::uint64_t cell;
        stl::int64_t amount;
    };

    EAGLE_INLINE static int lowest([[maybe_unused]] unsigned lanes) {
#ifdef __CUDA_ARCH__
        return 0;
#else
        return W == 1 ? 0 : __builtin_ctz(lanes);
#endif
    }

    /// It also notes what rounding does to a coarse deposit.
    EAGLE_INLINE Entry entryFor(detail::HeldSum* cache, stl::uint64_t bin, double value, unsigned place) const {
        double halves = value * (2 * layout_->perUnit);
        if (bin >= layout_->bins || !(aether::abs(halves) < 2 * Layout::mostUnits)) [[unlikely]] {
            const Layout::Refusal size = aether::isfinite(value) ? Layout::overflowed : Layout::nonFinite;
            return {layout_->rowStart(layout_->bins + (bin >= layout_->bins ? Layout::outOfRange : size)) + place, 1};
        }
        if (aether::abs(halves) >= 2 * Layout::coarseUnits) [[likely]] {
            return {layout_->rowStart(bin) + place, rounded(halves)};
        }
#ifdef __CUDA_ARCH__
        asm volatile("" : "+d"(halves), "+r"(place));  // or nvcc hoists the rest out of a loop, into registers
#endif
        if (aether::abs(halves) < 2 - 1e-6) {  // the margin lets in a deposit that is one resolution but for rounding
            return {layout_->tinyCell(bin, place), value != 0};
        }
        const stl::int64_t amount = rounded(halves);
        const auto halfParts = static_cast<stl::int64_t>(halves * Layout::partsInUnit);
        const int parts = static_cast<int>(2 * Layout::partsInUnit * amount - halfParts) / 2;
        if (parts != 0) noteRounding(cache, bin, place, parts);
        return {layout_->rowStart(bin) + place, amount};
    }

    /// A GPU uses the high word of a count, which is otherwise zero. With another cell's address to work out, a random
    /// walk took 72 registers in place of 64.
    EAGLE_INLINE void noteRounding([[maybe_unused]] detail::HeldSum* cache, stl::uint64_t bin,
                                   [[maybe_unused]] unsigned place, stl::int64_t parts) const {
#ifdef __CUDA_ARCH__
        atomicAdd(cells_->high + layout_->tinyCell(bin, place), static_cast<unsigned long long>(parts));
#else
        cells_->add(cache, layout_->roundingCell(bin), parts);
#endif
    }

    /// Rounding in integers leaves no addition for a compiler to fuse with a product. Ties go away from zero.
    EAGLE_INLINE static stl::int64_t rounded(double halves) {
        const auto wholeHalves = static_cast<stl::int64_t>(halves);
        return (wholeHalves + (wholeHalves > 0)) >> 1;
    }

    // These are no references, so that a pass of repeatUntil can hold a copy.
    const Layout* layout_;
    const detail::TallyCells* cells_;
    const Places* places_;
};

}  // namespace eagle::inline EAGLE_ABI
