// Choosing and converting, in words that mean the same for one number and for a packet.
// All of aether takes numbers by value: GPU code may read a constexpr constant, but not refer to it.
#pragma once

#include <aether/Packet.h>

namespace aether::detail::inline EAGLE_ABI {

/// Bit k is set if lane k of the condition holds.
template <Number Condition> EAGLE_INLINE unsigned laneBits(const Condition& condition) {
    if constexpr (IsPacket<Condition>) {
        return Raw::of(Shaped<bool, Condition>(condition)).signBits();
    } else {
        return condition ? 1 : 0;
    }
}

template <int W> inline constexpr unsigned allLanes = ~0U >> (32 - W);

template <class To, Number X> EAGLE_INLINE auto cast(const X& x) {
    if constexpr (IsPacket<X>) {
        return Raw::cast<To>(x);
    } else {
        return static_cast<To>(x);
    }
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

/// `condition ? a : b` for each sample. Both a and b have been computed by then.
template <detail::Number Condition, class A, class B>
    requires(!detail::IsDual<A> && !detail::IsDual<B>) &&
            requires { typename stl::common_type_t<detail::Element<A>, detail::Element<B>>; }
EAGLE_INLINE auto select(Condition condition, A a, B b) {
    using T = stl::common_type_t<detail::Element<A>, detail::Element<B>>;
    using Result = detail::Shaped<T, Condition, A, B>;
    if constexpr (detail::IsPacket<Condition>) {
        return detail::Raw::choose(PacketMask<Result::width>(condition), Result(a), Result(b));
    } else {
        return condition ? Result(a) : Result(b);
    }
}

/// Whether the condition holds in some lane. A result that depends on this depends on a sample's neighbours.
template <detail::Number Condition> EAGLE_INLINE bool any(Condition condition) {
    return detail::laneBits(condition) != 0;
}

/// Whether the condition holds in every lane.
template <detail::Number Condition> EAGLE_INLINE bool all(Condition condition) {
    return detail::laneBits(condition) == detail::allLanes<detail::widthOf<Condition>>;
}

/// static_cast for each sample. From floating point to an integer it is defined for every value, alike on both back
/// ends: what is out of range becomes the nearest limit, and NaN the lowest value.
template <class To, detail::Number X>
    requires(!detail::IsDual<To>)
EAGLE_INLINE auto convert(X x) {
    using From = detail::Element<X>;
    if constexpr (stl::is_floating_point_v<From> && stl::is_integral_v<To> && !stl::is_same_v<To, bool>) {
        using Unsigned = stl::make_unsigned_t<To>;
        constexpr To highest = static_cast<Unsigned>(~Unsigned{0}) >> int{stl::is_signed_v<To>};
        constexpr From beyond = 2 * static_cast<From>((highest >> 1) + 1);
        constexpr From lowest = stl::is_signed_v<To> ? -beyond : 0;
        const auto tooHigh = x >= beyond;
        return aether::select(tooHigh, highest, detail::cast<To>(aether::select(x > lowest && !tooHigh, x, lowest)));
    } else {
        return detail::cast<To>(x);
    }
}

/// `value`, in as many lanes as `model` has. It starts an accumulator: `auto sum = like(x, 0.0);`.
template <detail::Number Model, detail::LaneType T> EAGLE_INLINE auto like(Model /*model*/, T value) {
    return detail::Shaped<T, Model>(value);
}

}  // namespace aether::inline EAGLE_ABI
