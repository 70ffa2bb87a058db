// The form that any element type takes in a packet of W samples, and the way in and out of its lanes.
#pragma once

#include <aether/Vec.h>

namespace aether::detail::inline EAGLE_ABI {

/// How many samples of T fill a register; 1 for a type with no SIMD form.
template <class T> inline constexpr int lanesFor = LaneType<T> ? registerBytes / (sizeof(T) < 4 ? 4 : sizeof(T)) : 1;
template <class T, int N> inline constexpr int lanesFor<Vec<T, N>> = LaneType<T> ? lanesFor<T> : 1;

/// The width at which these types share a packet: the widest of them fills one register.
template <class... T> inline constexpr int commonLanes = registerBytes / greatest(registerBytes / lanesFor<T>...);

template <class T, int W> struct PackedOf {
    using Type = Packet<T, W>;
};

template <class T, int N, int W> struct PackedOf<Vec<T, N>, W> {
    using Type = Vec<Packet<T, W>, N>;
};

/// T itself when W is 1.
template <class T, int W> using Packed = stl::conditional_t<W == 1, T, typename PackedOf<T, W>::Type>;

template <class X> EAGLE_INLINE auto getLane(const X& x, [[maybe_unused]] int lane) {
    if constexpr (!IsPacket<Component<X>>) {
        return x;
    } else if constexpr (isVec<X>) {
        return eachComponent([](const auto& packet, int k) { return packet[k]; }, x, lane);
    } else {
        return x[lane];
    }
}

template <class X, class T> EAGLE_INLINE void setLane(X& x, [[maybe_unused]] int lane, const T& value) {
    if constexpr (IsPacket<Component<X>>) {
        EAGLE_UNROLL
        for (int k = 0; k < componentCount<X>; ++k) component(x, k).set(lane, component(value, k));
    } else {
        x = value;
    }
}

template <int W, class T> EAGLE_INLINE Packed<T, W> broadcast(const T& value) {
    if constexpr (W > 1 && isVec<T>) {
        return eachComponent([](const auto& x, int) { return broadcast<W>(x); }, value, 0);
    } else {
        return value;
    }
}

/// The packet whose lane k is `valueOf(k)`.
template <class T, int W, class Function> EAGLE_INLINE Packed<T, W> fromLanes(Function valueOf) {
    if constexpr (W == 1) {
        return valueOf(0);
    } else {
        Packed<T, W> packed{};
        EAGLE_UNROLL
        for (int lane = 0; lane < W; ++lane) setLane(packed, lane, valueOf(lane));
        return packed;
    }
}

}  // namespace aether::detail::inline EAGLE_ABI
