// The traits that tell Duals and SoftDoubles from plain numbers and packets, and that see through a Dual.
#pragma once

#include <aether/detail/PacketType.h>

namespace aether {
template <class T, int N> class Dual;
class SoftDouble;
}  // namespace aether

namespace aether::detail::inline EAGLE_ABI {

template <class X> struct DualTraits {
    using Plain = X;
    static constexpr int depth = 0;
    static constexpr int count = 0;
};

template <class T, int N> struct DualTraits<Dual<T, N>> {
    using Plain = typename DualTraits<T>::Plain;
    static constexpr int depth = DualTraits<T>::depth + 1;
    static constexpr int count = N;
};

/// How deeply Duals are nested in X; 0 for any other type.
template <class X> inline constexpr int depthOf = DualTraits<X>::depth;

template <class X>
concept IsDual = (depthOf<X> > 0);

/// The number or packet under any nesting of Duals, and the type in one of its lanes.
template <class X> using Plain = typename DualTraits<X>::Plain;
template <class X> using PlainElement = Element<Plain<X>>;

/// A number of any kind: plain, a packet, a SoftDouble or a Dual.
template <class X>
concept Operand = Number<X> || stl::is_same_v<X, SoftDouble> || IsDual<X>;

/// A packet, a SoftDouble or a Dual.
template <class X>
concept NumberClass = stl::is_class_v<X> && Operand<X>;

template <class T>
concept Continuous = stl::is_floating_point_v<T> || stl::is_same_v<T, SoftDouble>;

/// The value under any nesting of Duals.
template <class X> EAGLE_INLINE constexpr Plain<X> plainValue(const X& x) {
    if constexpr (IsDual<X>) {
        return detail::plainValue(x.value());
    } else {
        return x;
    }
}

}  // namespace aether::detail::inline EAGLE_ABI
