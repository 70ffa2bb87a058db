// Packet and PacketMask, with the operators of C++ applied lane by lane. Its ++ and -- serve every NumberClass.
#pragma once

#include <aether/detail/NumberKinds.h>

namespace aether::detail::inline EAGLE_ABI {

template <class A, class B>
concept PacketOperands = Number<A> && Number<B> && (IsPacket<A> || IsPacket<B>);

/// Integer lanes divide by 1 where the hardware would trap: by zero, and the lowest value by -1.
template <class T, class Register> EAGLE_INLINE Register safeDivisor(Register dividend, Register divisor) {
    if constexpr (stl::is_floating_point_v<T>) {
        return divisor;
    } else if constexpr (stl::is_unsigned_v<T>) {
        return divisor == 0 ? 1 : divisor;
    } else {
        constexpr T lowest = static_cast<T>(stl::make_unsigned_t<T>{1} << (8 * sizeof(T) - 1));
        return ((divisor == 0) | ((divisor == -1) & (dividend == lowest))) ? 1 : divisor;
    }
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types

// In these macros, L and R are the element types of the operands, and x and y their registers once converted to T.
#define EAGLE_PACKET_ARITHMETIC(op, Result, expression)                                                          \
    template <class A, class B, class L = detail::Element<A>, class R = detail::Element<B>>                      \
        requires detail::PacketOperands<A, B> && requires(L l, R r) { l op r; }                                  \
    EAGLE_INLINE auto operator op(A a, B b) {                                                                    \
        using T = Result;                                                                                        \
        using Operand = detail::Shaped<T, A, B>;                                                                 \
        return detail::Raw::map([](auto x, auto y) EAGLE_ALWAYS { return expression; }, Operand(a), Operand(b)); \
    }                                                                                                            \
    template <class T, int W, detail::Number B> EAGLE_INLINE auto& operator op##=(Packet<T, W>& a, B b) {        \
        return a = a op b;                                                                                       \
    }

// Two masks give ints, as two bools do. Assigned to a mask, they need not go that way.
#define EAGLE_PACKET_BITWISE(op)                                                               \
    EAGLE_PACKET_ARITHMETIC(op, decltype(L{} * R{}), x op y)                                   \
    template <int W> EAGLE_INLINE auto& operator op##=(PacketMask<W>& a, PacketMask<W> b) {    \
        return a = detail::Raw::map([](auto x, auto y) EAGLE_ALWAYS { return x op y; }, a, b); \
    }

#define EAGLE_PACKET_COMPARISON(op, relation)                                                                       \
    template <class A, class B>                                                                                     \
        requires detail::PacketOperands<A, B>                                                                       \
    EAGLE_INLINE auto operator op(A a, B b) {                                                                       \
        using Common = stl::common_type_t<detail::Element<A>, detail::Element<B>>;                                  \
        using Operand = detail::Shaped<stl::conditional_t<stl::is_same_v<Common, bool>, int, Common>, A, B>;        \
        return detail::Raw::compare<detail::Relation::relation>([](auto x, auto y) EAGLE_ALWAYS { return x op y; }, \
                                                                Operand(a), Operand(b));                            \
    }

// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
/// Packets have the operators of their element type, lane by lane. They mix with plain numbers, and promote and convert
/// as that type does.
EAGLE_PACKET_ARITHMETIC(+, decltype(L{} + R{}), x + y)
EAGLE_PACKET_ARITHMETIC(-, decltype(L{} - R{}), x - y)
EAGLE_PACKET_ARITHMETIC(*, decltype(L{} * R{}), x * y)
/// Integer division by zero does not trap in a packet, and its result is unspecified.
EAGLE_PACKET_ARITHMETIC(/, decltype(L{} * R{}), x / detail::safeDivisor<T>(x, y))
EAGLE_PACKET_ARITHMETIC(%, decltype(L{} * R{}), x % detail::safeDivisor<T>(x, y))
EAGLE_PACKET_ARITHMETIC(<<, decltype(+L{}), x << y)
EAGLE_PACKET_ARITHMETIC(>>, decltype(+L{}), x >> y)
/// `&`, `|` and `^` of two masks give ints, as they do for bools. It is quicker to join masks with `&&` and `||`, or
/// with `&=` and `|=`.
EAGLE_PACKET_BITWISE(&)
EAGLE_PACKET_BITWISE(|)
EAGLE_PACKET_BITWISE(^)
/// A comparison gives a PacketMask, which does not convert to bool. It can be assigned to a bool or integer column, and
/// counts as 0 or 1 in arithmetic.
EAGLE_PACKET_COMPARISON(==, Equal)
EAGLE_PACKET_COMPARISON(!=, Unequal)
EAGLE_PACKET_COMPARISON(<, Less)
EAGLE_PACKET_COMPARISON(<=, AtMost)
EAGLE_PACKET_COMPARISON(>, Greater)
EAGLE_PACKET_COMPARISON(>=, AtLeast)
// clang-format on

#undef EAGLE_PACKET_COMPARISON
#undef EAGLE_PACKET_BITWISE
#undef EAGLE_PACKET_ARITHMETIC

/// Whether both hold, in each lane. Both sides are always computed.
template <class A, class B>
    requires detail::PacketOperands<A, B>
EAGLE_INLINE auto operator&&(A a, B b) {
    detail::Shaped<bool, A, B> both(a);
    return both &= detail::Shaped<bool, A, B>(b);
}

/// Whether either holds, in each lane. Both sides are always computed.
template <class A, class B>
    requires detail::PacketOperands<A, B>
EAGLE_INLINE auto operator||(A a, B b) {
    detail::Shaped<bool, A, B> either(a);
    return either |= detail::Shaped<bool, A, B>(b);
}

/// Whether each lane is zero or false.
template <class T, int W> EAGLE_INLINE PacketMask<W> operator!(const Packet<T, W>& a) {
    return detail::Raw::map([](auto x) EAGLE_ALWAYS { return ~x; }, PacketMask<W>(a));
}

/// Each lane, promoted as C++ promotes its type.
template <class T, int W> EAGLE_INLINE Packet<decltype(+T{}), W> operator+(const Packet<T, W>& a) { return a; }

/// Negates each lane.
template <class T, int W> EAGLE_INLINE auto operator-(const Packet<T, W>& a) {
    return detail::Raw::map([](auto x) EAGLE_ALWAYS { return -x; }, +a);
}

/// Inverts the bits of each lane. It does not compile for a mask: use `!`.
template <class T, int W> EAGLE_INLINE auto operator~(const Packet<T, W>& a) {
    static_assert(!stl::is_same_v<T, bool>, "~ of a bool is never false; negate a mask with !");
    return detail::Raw::map([](auto x) EAGLE_ALWAYS { return ~x; }, +a);
}

/// Adds 1 to a packet, a Dual or a SoftDouble.
template <detail::NumberClass X> EAGLE_INLINE constexpr X& operator++(X& x) { return x += 1; }
/// Subtracts 1 from a packet, a Dual or a SoftDouble.
template <detail::NumberClass X> EAGLE_INLINE constexpr X& operator--(X& x) { return x -= 1; }

/// Adds 1, and returns the value from before.
template <detail::NumberClass X> EAGLE_INLINE constexpr X operator++(X& x, int) {
    const X before = x;
    ++x;
    return before;
}

/// Subtracts 1, and returns the value from before.
template <detail::NumberClass X> EAGLE_INLINE constexpr X operator--(X& x, int) {
    const X before = x;
    --x;
    return before;
}

}  // namespace aether::inline EAGLE_ABI
