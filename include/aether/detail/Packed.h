// The form that any element type takes in a packet of W samples, and the way in and out of its lanes.
#pragma once

#include <aether/Vec.h>

namespace aether::detail::inline EAGLE_ABI {

/// How many samples of T fill a register; 1 for a type with no SIMD form.
template <class T> inline constexpr int lanesFor = LaneType<T> ? registerBytes / (sizeof(T) < 4 ? 4 : sizeof(T)) : 1;
template <class T, int N> inline constexpr int lanesFor<Dual<T, N>> = lanesFor<T>;
template <class T, int N> inline constexpr int lanesFor<Vec<T, N>> = isVec<T> ? 1 : lanesFor<T>;

/// The width at which these types share a packet: the widest of them fills one register.
template <class... T> inline constexpr int commonLanes = registerBytes / greatest(registerBytes / lanesFor<T>...);

template <class T, int W> struct PackedOf {
    using Type = Packet<T, W>;
};

template <class T, int N, int W> struct PackedOf<Vec<T, N>, W> {
    using Type = Vec<typename PackedOf<T, W>::Type, N>;
};

template <class T, int N, int W> struct PackedOf<Dual<T, N>, W> {
    using Type = Dual<typename PackedOf<T, W>::Type, N>;
};

/// T itself when W is 1.
template <class T, int W> using Packed = stl::conditional_t<W == 1, T, typename PackedOf<T, W>::Type>;

template <class X> EAGLE_INLINE auto getLane(const X& x, [[maybe_unused]] int lane) {
    if constexpr (!IsPacket<Plain<Component<X>>>) {
        return x;
    } else if constexpr (isVec<X>) {
        return eachComponent([](const auto& packet, int k) { return detail::getLane(packet, k); }, x, lane);
    } else if constexpr (IsDual<X>) {
        const auto laneOf = [&](const auto& part) { return detail::getLane(part, lane); };
        return detail::makeDual(laneOf(x.value()), laneOf, x);
    } else {
        return x[lane];
    }
}

template <class X, class T> EAGLE_INLINE void setLane(X& x, [[maybe_unused]] int lane, const T& value) {
    if constexpr (!IsPacket<Plain<Component<X>>>) {
        x = value;
    } else if constexpr (isVec<X>) {
        EAGLE_UNROLL
        for (int k = 0; k < componentCount<X>; ++k) detail::setLane(x[k], lane, component(value, k));
    } else if constexpr (IsDual<X>) {
        detail::setLane(x.value(), lane, value.value());
        EAGLE_UNROLL
        for (int k = 0; k < DualTraits<X>::count; ++k) detail::setLane(x.derivative(k), lane, value.derivative(k));
    } else {
        x.set(lane, value);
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
        Packed<T, W> packed = broadcast<W, T>(valueOf(0));
        EAGLE_UNROLL
        for (int lane = 1; lane < W; ++lane) setLane(packed, lane, valueOf(lane));
        return packed;
    }
}

}  // namespace aether::detail::inline EAGLE_ABI
