// What a body sees of a Tally column.
#pragma once

#include <eagle/data/detail/Axes.h>
#include <eagle/random/detail/TallyCells.h>

namespace eagle::inline EAGLE_ABI {

/// Bins to add into. W is the number of samples that the body sees at once.
template <int W = 1> class TallyBins {
    using Layout = detail::TallyLayout;
    using Places = aether::detail::Packed<int, W>;
    using Whole = aether::detail::Packed<stl::int64_t, W>;
    using Unsigned = aether::detail::Packed<stl::uint64_t, W>;
    using Real = aether::detail::Packed<double, W>;

public:
    /// A lane with a negative place is the padding of a packet, and adds nothing.
    EAGLE_INLINE TallyBins(const Layout& layout, const detail::TallyCells& cells, const Places& places,
                           const double* axes)
        : layout_(&layout), cells_(&cells), cache_(cells.cache()), places_(&places), axes_{axes} {}

    /// The number of bins.
    EAGLE_INLINE stl::size_t size() const { return layout_->bins; }

    /// Adds `value`, rounded to the resolution, to a bin where `mask` holds. The bin is an integer, or a Vec with one
    /// for each axis. What cannot be added is counted, and Tally::download reports it.
    template <class Bin, class Value, class Mask = bool>
    EAGLE_INLINE void add(Bin bin, Value value, Mask mask = true) const {
        using aether::detail::Element;
        static_assert(stl::is_integral_v<Element<aether::detail::Component<Bin>>>,
                      "a tally's bin is an integer: write add(eagle::convert<int>(eagle::floor(x)), value)");
        static_assert(stl::is_arithmetic_v<Element<Value>>, "a deposit is a plain number, such as a double");
        const auto adding = detail::takingPart<W>(mask) && *places_ >= 0;
        if (!aether::any(adding)) return;
        if constexpr (aether::detail::isVec<Bin>) {
            addLanes(aether::convert<stl::uint64_t>(binOf(bin)), aether::convert<double>(value), adding);
        } else {
            addLanes(aether::convert<stl::uint64_t>(bin), aether::convert<double>(value), adding);
        }
    }

    /// The same for the bin that has a point: a number, or a Vec with one for each axis. A point outside the edges adds
    /// nothing, and one that is NaN counts as out of range.
    template <class Point, class Value, class Mask = bool>
    EAGLE_INLINE void addAt(Point point, Value value, Mask mask = true) const {
        const auto bin = binAt(point);
        add(bin, value, mask && bin != outside);
    }

    /// What `binAt` gives for a point outside the edges.
    static constexpr stl::int64_t outside = -1;

    /// The position of a bin among all, as a std::int64_t. It is out of range if any index is.
    template <class Integer, int N> EAGLE_INLINE auto binOf(const Vec<Integer, N>& indices) const {
        if (axes_.table == nullptr && N == 1) return Whole(aether::convert<stl::int64_t>(indices[0]));
        if (axes_.table == nullptr || axes_.rank() != N) return Whole(none);
        Unsigned bin = 0;
        aether::detail::Packed<bool, W> exists = true;
        EAGLE_UNROLL
        for (int axis = 0; axis < N; ++axis) {
            const Unsigned index = aether::convert<stl::uint64_t>(indices[axis]);
            const auto length = static_cast<stl::uint64_t>(axes_.cells(axis));
            exists = exists && index < length;
            bin = bin * length + index;
        }
        return aether::select(exists, aether::convert<stl::int64_t>(bin), Whole(none));
    }

    /// The same for a point. A bin has its lower edge, and the last one of an axis both.
    template <class Point> EAGLE_INLINE auto binAt(const Point& point) const {
        constexpr int rank = aether::detail::componentCount<Point>;
        if (axes_.table == nullptr || axes_.rank() != rank) return Whole(none);
        Places bin = 0;
        aether::detail::Packed<bool, W> inside = true;
        aether::detail::Packed<bool, W> known = true;
        EAGLE_UNROLL
        for (int axis = 0; axis < rank; ++axis) {
            if (axes_.edgesAt(axis) == 0) return Whole(none);
            const Real x = aether::convert<double>(aether::detail::component(point, axis));
            bin = bin * axes_.cells(axis) + axes_.cellOf(axis, x);
            inside = inside && axes_.covers(axis, x);
            known = known && !aether::isnan(x);
        }
        return aether::select(inside, aether::convert<stl::int64_t>(bin),
                              aether::select(known, Whole(outside), Whole(none)));
    }

private:
    struct Entry {
        stl::uint64_t cell;
        stl::int64_t amount;
    };

    static constexpr stl::int64_t none = -2;

    /// A packet works out the cells of its usual deposits together.
    template <class Mask> EAGLE_INLINE void addLanes(const Unsigned& bin, const Real& value, const Mask& adding) const {
        using aether::detail::getLane;
        Mask rest = adding;
        if constexpr (W > 1) {
            const Real halves = value * (2 * layout_->perUnit);
            const Real size = aether::abs(halves);
            const Mask usual =
                adding && bin < layout_->bins && size >= 2 * Layout::coarseUnits && size < 2 * Layout::mostUnits;
            const Unsigned cell = aether::select(
                usual, bin * layout_->rowStart(1) + aether::convert<stl::uint64_t>(*places_), Unsigned(0));
            const Whole amount = rounded(aether::select(usual, halves, 0.0));
            cells_->addEach(cache_, cell, amount);
            rest = adding && !usual;
        }
        detail::forLanes(rest, [&](int lane) {
            const Entry entry = entryFor(getLane(bin, lane), getLane(value, lane), getLane(*places_, lane));
            cells_->add(cache_, entry.cell, entry.amount);
        });
    }

    /// It also notes what rounding does to a coarse deposit.
    EAGLE_INLINE Entry entryFor(stl::uint64_t bin, double value, unsigned place) const {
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
        if (parts != 0) noteRounding(bin, place, parts);
        return {layout_->rowStart(bin) + place, amount};
    }

    /// A GPU uses the high word of a count, which is otherwise zero. With another cell's address to work out, a random
    /// walk took 72 registers in place of 64.
    EAGLE_INLINE void noteRounding(stl::uint64_t bin, [[maybe_unused]] unsigned place, stl::int64_t parts) const {
#ifdef __CUDA_ARCH__
        atomicAdd(cells_->high + layout_->tinyCell(bin, place), static_cast<unsigned long long>(parts));
#else
        cells_->add(cache_, layout_->roundingCell(bin), parts);
#endif
    }

    /// Rounding in integers leaves no addition for a compiler to fuse with a product. Ties go away from zero.
    template <class Halves> EAGLE_INLINE static auto rounded(const Halves& halves) {
        const auto wholeHalves = aether::convert<stl::int64_t>(halves);
        return aether::select(wholeHalves > 0, wholeHalves + 1, wholeHalves) >> 1;
    }

    // These are no references, so that a pass of repeatUntil can hold a copy.
    const Layout* layout_;
    const detail::TallyCells* cells_;
    detail::HeldSum* cache_;  // asked for here, where a compiler can move that call out of its loops
    const Places* places_;
    detail::Axes axes_;
};

}  // namespace eagle::inline EAGLE_ABI
