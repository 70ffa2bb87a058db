// A Tally column as a kernel holds it.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/random/TallyBins.h>

namespace eagle::detail::inline EAGLE_ABI {

/// A sample's state is its place in each row of cells.
struct TallyView : View<int, false> {
    TallyLayout layout;
    TallyCells cells;
    stl::uint64_t firstSample;
    const double* axes;  // or null

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        const auto first = static_cast<unsigned>((firstSample + packet.first()) % layout.places);
        if (packet.full() && first + W <= layout.places) {
            return static_cast<int>(first) + aether::detail::fromLanes<int, W>([](int lane) { return lane; });
        }
        return aether::detail::fromLanes<int, W>(
            [&](int lane) { return packet.active(lane) ? static_cast<int>((first + lane) % layout.places) : spare; });
    }

    EAGLE_INLINE static void markSpare(int& place) { place = spare; }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const TallyBins<W> argument(const State<W>& places) const {
        return {layout, cells, places, axes};
    }

protected:
    static constexpr int spare = -1;
};

template <class Integer> struct BatchedTallyView : TallyView {
    ArrayView<Integer, false> histories;
    stl::size_t length = histories.length;

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        const auto own = histories.load(packet);
        return aether::detail::fromLanes<int, W>([&](int lane) {
            const auto history = static_cast<stl::uint64_t>(aether::detail::getLane(own, lane));
            return packet.active(lane) ? static_cast<int>(history % layout.places) : spare;
        });
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
