// The functions whose results IEEE 754 fixes, so that the hardware's own instructions give the same bits everywhere.
#pragma once

#include <aether/detail/Rounding.h>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): the overloads in :: are the ones that a GPU has too
#endif

namespace aether::detail::inline EAGLE_ABI {

template <class T> using FloatingPoint = stl::conditional_t<Continuous<T>, T, double>;

/// The type in which a function of these arguments is computed. Integers alone are taken as double.
template <class... X> using Real = Shaped<FloatingPoint<stl::common_type_t<Element<X>...>>, X...>;

// The limits of float and double, for code that has no <limits>.
template <class T> inline constexpr T smallestNormal = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
template <class T> inline constexpr T epsilon = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;

/// The unsigned integers that hold the bits of X.
template <class X> using BitsOf = Shaped<stl::make_unsigned_t<SignedOfSize<sizeof(Element<X>)>>, X>;

template <class X> inline constexpr auto signBit = Element<BitsOf<X>>{1} << (8 * sizeof(Element<X>) - 1);

/// A plain number, a packet or a SoftDouble.
template <class X>
concept PlainOrSoft = Operand<X> && !IsDual<X>;

template <class Function, class Register, class... More>
EAGLE_INLINE Register laneByLane(Function function, Register first, More... more) {
    Register result{};
    EAGLE_UNROLL
    for (unsigned k = 0; k < sizeof(first) / sizeof(first[0]); ++k) result[k] = function(first[k], more[k]...);
    return result;
}

}  // namespace aether::detail::inline EAGLE_ABI

/// Starts a function of `arity` arguments X of one kind. A template on a pack yields to any other function of its name
/// that fits as well: to the C library's after `using namespace eagle`, and to a program's own.
#define EAGLE_YIELDING(arity, Kind)       \
    template <detail::Kind... X>          \
        requires(sizeof...(X) == (arity)) \
    EAGLE_INLINE auto

namespace aether::inline EAGLE_ABI {

#ifdef __CUDA_ARCH__
#define EAGLE_ON_REGISTERS(name) 0
#else
#define EAGLE_ON_REGISTERS(name)                                                                          \
    [](auto... registers) EAGLE_ALWAYS {                                                                  \
        if constexpr (requires { detail::native::name(registers...); }) {                                 \
            return detail::native::name(registers...);                                                    \
        } else {                                                                                          \
            return detail::laneByLane([](auto... v) EAGLE_ALWAYS { return ::name(v...); }, registers...); \
        }                                                                                                 \
    }
#endif

#define EAGLE_INSTRUCTION(name, arity)                                     \
    EAGLE_YIELDING(arity, Number) name(X... x) {                           \
        using Real = detail::Real<X...>;                                   \
        if constexpr (detail::IsPacket<Real>) {                            \
            return detail::Raw::map(EAGLE_ON_REGISTERS(name), Real(x)...); \
        } else {                                                           \
            return ::name(Real(x)...);                                     \
        }                                                                  \
    }

EAGLE_INSTRUCTION(floor, 1)
EAGLE_INSTRUCTION(fma, 3)
EAGLE_INSTRUCTION(sqrt, 1)

#undef EAGLE_INSTRUCTION
#undef EAGLE_ON_REGISTERS

/// The size of the first argument, with the sign of the second.
EAGLE_YIELDING(2, PlainOrSoft) copysign(X... x) {
    using Real = detail::Real<X...>;
    if constexpr (stl::is_floating_point_v<Real>) {
        return ::copysign(Real(x)...);
    } else {
        using Bits = detail::BitsOf<Real>;
        const Bits bits[] = {detail::reinterpreted<Bits>(Real(x))...};
        return detail::reinterpreted<Real>((bits[0] & ~detail::signBit<Real>) | (bits[1] & detail::signBit<Real>));
    }
}

template <detail::Number X> EAGLE_INLINE auto abs(X x) {
    using T = detail::Element<X>;
    if constexpr (stl::is_unsigned_v<T>) {
        return +x;
    } else if constexpr (!stl::is_floating_point_v<T>) {
        return aether::select(x < 0, -x, +x);
    } else if constexpr (detail::IsPacket<X>) {
        return aether::copysign(x, T{0});
    } else {
        return ::fabs(x);
    }
}

/// The smaller of the two, or NaN if either is. Of two equal Duals it is the first, with its derivatives.
template <detail::Operand A, detail::Operand B> EAGLE_INLINE auto min(A a, B b) {
    return select(a <= b || a != a, a, b);  // NOLINT(misc-redundant-expression)
}

/// The larger of the two, in the same way.
template <detail::Operand A, detail::Operand B> EAGLE_INLINE auto max(A a, B b) {
    return select(a >= b || a != a, a, b);  // NOLINT(misc-redundant-expression)
}

/// `clamp(x, low, high)`.
EAGLE_YIELDING(3, Operand) clamp(X... x) {
    return [](auto value, auto low, auto high)
               EAGLE_ALWAYS { return aether::min(aether::max(value, low), high); }(x...);
}

template <detail::Number X> EAGLE_INLINE auto isfinite(X x) {
    using Real = detail::Real<X>;
#ifdef __CUDA_ARCH__
    if constexpr (stl::is_same_v<Real, double>) {
        constexpr int exponent = 0x7FF00000;  // tested as an integer, which leaves the FP64 unit free
        return (__double2hiint(x) & exponent) != exponent;
    } else
#endif
    {
        return Real(x) * 0 == 0;
    }
}

/// Whether it is NaN.
EAGLE_YIELDING(1, Operand) isnan(X... x) { return ((x != x), ...); }  // NOLINT(misc-redundant-expression)
/// Whether it is an infinity of either sign.
EAGLE_YIELDING(1, Operand) isinf(X... x) { return !isfinite(x...) && !aether::isnan(x...); }

/// Whether x is negative, as -0.0 is.
EAGLE_YIELDING(1, Operand) signbit(X... x) { return aether::copysign(1.0F, detail::plainValue(x...)) < 0; }

}  // namespace aether::inline EAGLE_ABI
