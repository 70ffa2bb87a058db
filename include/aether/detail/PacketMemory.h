// Moves packets to and from arrays. The memory of an inactive lane is neither read nor written.
#pragma once

#include <aether/SampleIndex.h>

namespace aether::detail::inline EAGLE_ABI {

/// Whether a packet's registers hold the same bytes as W elements in memory.
template <class T, int W> inline constexpr bool movesWhole = W > 1 && LaneType<T> && sizeof(T) >= 4;

/// Whether the hardware can also move just some of them: with AVX2 or AVX-512, when they fill one register.
template <class T, int W>
inline constexpr bool movesMasked = movesWhole<T, W> && registerBytes >= 32 && W * sizeof(T) == registerBytes;

template <class T, int W> EAGLE_INLINE Packed<T, W> loadPacket(const T* data, PacketIndex<W> packet) {
    if (packet.full()) [[likely]] {
        if constexpr (movesWhole<T, W>) {
            return Raw::wrap<T>(RegistersFor<T, W>::load(data + packet.first()));
        } else {
            return fromLanes<T, W>([&](int lane) { return data[packet.first() + lane]; });
        }
    }
    if constexpr (movesMasked<T, W>) {
        const PacketMask<W> mask = packet.mask();
        const auto active = Raw::wrap<T>(RegistersFor<T, W>::loadWhere(Raw::of(mask), data + packet.first()));
        return aether::select(mask, active, data[packet.sample(0)]);
    } else {
        return fromLanes<T, W>([&](int lane) { return data[packet.sample(lane)]; });
    }
}

template <class T, int W> EAGLE_INLINE void storePacket(T* data, PacketIndex<W> packet, const Packed<T, W>& value) {
    if (packet.full()) [[likely]] {
        if constexpr (movesWhole<T, W>) {
            Raw::of(value).store(data + packet.first());
        } else {
            EAGLE_UNROLL
            for (int lane = 0; lane < W; ++lane) data[packet.first() + lane] = getLane(value, lane);
        }
    } else if constexpr (movesMasked<T, W>) {
        Raw::of(value).storeWhere(Raw::of(packet.mask()), data + packet.first());
    } else {
        EAGLE_UNROLL
        for (int lane = 0; lane < W; ++lane) {
            if (packet.active(lane)) data[packet.first() + lane] = getLane(value, lane);
        }
    }
}

}  // namespace aether::detail::inline EAGLE_ABI
