// Dual, a number that carries its derivatives, with the functions of aether/Math.h for it.
// Calls here are unqualified, so that a Dual of Duals finds these functions again.
#pragma once

#include <aether/detail/DualArithmetic.h>

namespace aether::detail::inline EAGLE_ABI {

/// `slope * change`, but zero for no change even where the slope is infinite or NaN, as that of sqrt is at 0.
template <class Slope, class Change> EAGLE_INLINE auto scaled(const Slope& slope, const Change& change) {
    if constexpr (stl::is_same_v<Slope, Zero> || stl::is_same_v<Change, Zero>) {
        return Zero{};
    } else if constexpr (IsDual<Slope> || IsDual<Change>) {
        const auto x = Outermost<Slope, Change>::value(slope);
        const auto y = Outermost<Slope, Change>::value(change);
        const auto rule = [&](const auto& dx, const auto& dy) { return detail::scaled(dx, y) + detail::scaled(x, dy); };
        return detail::makeDual(detail::scaled(x, y), rule, slope, change);
    } else {
        return select(change == 0, 0, detail::times<Common<Slope, Change>>(slope, change));
    }
}

/// The result of a function that has this value and this slope at x.
template <class T, int N> EAGLE_INLINE Dual<T, N> chain(const Dual<T, N>& x, const T& value, const T& slope) {
    return detail::makeDual(value, [&](const T& dx) { return detail::scaled(slope, dx); }, x);
}

/// At the origin, both slopes are 0.
template <class A, class B> EAGLE_INLINE auto hypotOfDuals(A a, B b) {
    using Parts = Outermost<A, B>;
    const auto length = hypot(Parts::value(a), Parts::value(b));
    const auto share = [&](const auto& side) { return select(length == 0, 0, side / length); };
    const auto x = share(Parts::value(a));
    const auto y = share(Parts::value(b));
    const auto rule = [&](const auto& dx, const auto& dy) { return detail::scaled(x, dx) + detail::scaled(y, dy); };
    return detail::makeDual(length, rule, a, b);
}

template <class A, class B> EAGLE_INLINE auto fmodOfDuals(A a, B b) {
    using Parts = Outermost<A, B>;
    const auto rest = fmod(Parts::value(a), Parts::value(b));
    const auto count = rint((detail::plainValue(a) - detail::plainValue(rest)) / detail::plainValue(b));
    return detail::makeDual(rest, [&](const auto& dx, const auto& dy) { return dx - detail::scaled(count, dy); }, a, b);
}

template <class A, class B> EAGLE_INLINE auto copysignOfDuals(A a, B b) {
    const Common<A, B> x = a;
    return select(signbit(a) == signbit(b), x, -x);
}

/// The slope of lgamma, to about 1e-15. It is made of operations that a Dual has, so it has slopes of its own.
template <class X> EAGLE_OUT_OF_LINE X digamma(const X& x) {
    using Real = PlainElement<X>;
    constexpr int steps = 12;
    X a = select(x < 0, 1 - x, x);
    X sum = 0;
    for (int k = 0; k < steps; ++k, ++a) sum -= 1 / a;

    // The asymptotic series, whose terms are the Bernoulli numbers B(2k) over 2k a^2k.
    const X z = 1 / (a * a);
    X series = Real(691.0 / 32760);
    constexpr double terms[] = {-1.0 / 132, 1.0 / 240, -1.0 / 252, 1.0 / 120, -1.0 / 12};
    for (const double term : terms) series = fma(series, z, Real(term));
    sum = fma(series, z, sum + log(a) - 0.5F / a);

    const Real pi = 3.141592653589793;  // NOLINT(modernize-use-std-numbers): NVRTC has no <numbers>
    return select(x < 0, sum - pi / tan(pi * (x - rint(x))), sum);
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

/// Whether the value is finite. The derivatives are not looked at.
template <class T, int N> EAGLE_INLINE auto isfinite(Dual<T, N> x) { return isfinite(x.value()); }

#define EAGLE_DUAL_STAIRS(name) \
    EAGLE_YIELDING(1, IsDual) name(X... x) { return (X(name(detail::plainValue(x))), ...); }

/// The rounding functions give a constant Dual, so a jump adds nothing to the derivatives.
EAGLE_DUAL_STAIRS(floor)
EAGLE_DUAL_STAIRS(ceil)
EAGLE_DUAL_STAIRS(trunc)
EAGLE_DUAL_STAIRS(round)
EAGLE_DUAL_STAIRS(rint)

#undef EAGLE_DUAL_STAIRS

/// The magnitude of a Dual. The slope at 0 is 1.
template <class T, int N> EAGLE_INLINE Dual<T, N> abs(Dual<T, N> x) {
    return detail::makeDual(abs(x.value()), [&](const T& dx) { return select(x < 0, -dx, dx); }, x);
}

/// `a * b + c`, of which any may be a Dual.
template <class A, class B, class C>
    requires detail::DualOperands<A, B, C>
EAGLE_INLINE auto fma(A a, B b, C c) {
    using Parts = detail::Outermost<A, B, C>;
    const auto x = Parts::value(a);
    const auto y = Parts::value(b);
    const auto rule = [&](const auto& dx, const auto& dy, const auto& dz) {
        return detail::multiplyAdd(detail::settled(y), dx, detail::multiplyAdd(detail::settled(x), dy, dz));
    };
    return detail::makeDual(fma(x, y, Parts::value(c)), rule, a, b, c);
}

// In a slope, x is the argument and y the result. No product in one meets a sum, unless through fma.
#define EAGLE_DUAL_FUNCTION(name, slope)                       \
    EAGLE_YIELDING(1, IsDual) name(X... dual) {                \
        using T = decltype((+dual.value(), ...));              \
        using Real [[maybe_unused]] = detail::PlainElement<T>; \
        const T x = (dual.value(), ...);                       \
        const T y = name(x);                                   \
        return detail::chain<T>(dual..., y, slope);            \
    }

// NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no <numbers>
// clang-format off
/// The functions of one argument, for a Dual. Where a slope is infinite, as that of sqrt is at 0, so is the derivative,
/// unless the argument's own derivative is 0.
EAGLE_DUAL_FUNCTION(sqrt, 0.5F / abs(y))  // the root of -0 is -0
EAGLE_DUAL_FUNCTION(rsqrt, -0.5F * y * y * y)
EAGLE_DUAL_FUNCTION(cbrt, 1 / (3 * y * y))
EAGLE_DUAL_FUNCTION(exp, y)
EAGLE_DUAL_FUNCTION(exp2, Real(0.6931471805599453) * y)
EAGLE_DUAL_FUNCTION(exp10, Real(2.302585092994046) * y)
EAGLE_DUAL_FUNCTION(expm1, exp(x))
EAGLE_DUAL_FUNCTION(log, 1 / x)
EAGLE_DUAL_FUNCTION(log2, Real(1.4426950408889634) / x)
EAGLE_DUAL_FUNCTION(log10, Real(0.4342944819032518) / x)
EAGLE_DUAL_FUNCTION(log1p, 1 / (1 + x))
EAGLE_DUAL_FUNCTION(tan, fma(y, y, 1))
EAGLE_DUAL_FUNCTION(asin, rsqrt(fma(-x, x, 1)))
EAGLE_DUAL_FUNCTION(acos, -rsqrt(fma(-x, x, 1)))
EAGLE_DUAL_FUNCTION(atan, 1 / fma(x, x, 1))
EAGLE_DUAL_FUNCTION(sinh, cosh(x))
EAGLE_DUAL_FUNCTION(cosh, sinh(x))
EAGLE_DUAL_FUNCTION(asinh, 1 / hypot(x, 1))
EAGLE_DUAL_FUNCTION(acosh, rsqrt(x - 1) * rsqrt(x + 1))
EAGLE_DUAL_FUNCTION(atanh, 1 / fma(-x, x, 1))
EAGLE_DUAL_FUNCTION(erf, Real(1.1283791670955126) * exp(-x * x))
EAGLE_DUAL_FUNCTION(erfc, Real(-1.1283791670955126) * exp(-x * x))
EAGLE_DUAL_FUNCTION(lgamma, detail::digamma(x))
EAGLE_DUAL_FUNCTION(tgamma, y * detail::digamma(x))
// clang-format on
// NOLINTEND(modernize-use-std-numbers)

#undef EAGLE_DUAL_FUNCTION

/// The sine and the cosine of a Dual.
EAGLE_YIELDING(1, IsDual) sincos(X... x) {
    const auto [sine, cosine] = sincos(x.value()...);
    return SineAndCosine<X...>{detail::chain(x..., sine, cosine), detail::chain(x..., cosine, -sine)};
}

/// The sine of a Dual.
template <class T, int N> EAGLE_INLINE Dual<T, N> sin(Dual<T, N> x) { return sincos(x).sin; }
/// The cosine of a Dual.
template <class T, int N> EAGLE_INLINE Dual<T, N> cos(Dual<T, N> x) { return sincos(x).cos; }

/// The hyperbolic tangent of a Dual.
template <class T, int N> EAGLE_INLINE Dual<T, N> tanh(Dual<T, N> x) {
    const T decay = exp(-2 * abs(x.value()));  // 1 - tanh² would lose every digit in the tails
    return detail::chain<T>(x, tanh(x.value()), 4 * decay / ((1 + decay) * (1 + decay)));
}

/// The angle of the point (b, a), of which either may be a Dual.
template <class A, class B>
    requires detail::DualOperands<A, B>
EAGLE_INLINE auto atan2(A a, B b) {
    using Parts = detail::Outermost<A, B>;
    const auto angle = atan2(Parts::value(a), Parts::value(b));

    // In units of the larger side, the squares neither overflow nor vanish.
    using Side = detail::Plain<stl::remove_const_t<decltype(angle)>>;
    const Side unit = max(abs(Side(detail::plainValue(a))), abs(Side(detail::plainValue(b))));
    const auto y = Parts::value(a) / unit;
    const auto x = Parts::value(b) / unit;
    const auto rate = 1 / fma(x, x, y * y) / unit;
    const auto rule = [&](const auto& dy, const auto& dx) {
        return detail::scaled(x * rate, dy) - detail::scaled(y * rate, dx);
    };
    return detail::makeDual(angle, rule, a, b);
}

// These yield as EAGLE_YIELDING's do, and either operand may be a constant.
#define EAGLE_DUAL_RULE(name, rule)                               \
    template <class... X>                                         \
        requires(sizeof...(X) == 2 && detail::DualOperands<X...>) \
    EAGLE_INLINE auto name(X... x) {                              \
        return detail::rule(x...);                                \
    }

/// `hypot` with a Dual. At the origin, both slopes are 0.
EAGLE_DUAL_RULE(hypot, hypotOfDuals)
/// `fmod` with a Dual.
EAGLE_DUAL_RULE(fmod, fmodOfDuals)
/// `copysign` with a Dual. The derivatives are those of the first argument, with its change of sign.
EAGLE_DUAL_RULE(copysign, copysignOfDuals)

#undef EAGLE_DUAL_RULE

/// a to the power b, of which either may be a Dual. An exponent that does not change adds nothing, so the base may then
/// be zero or negative.
template <class A, class B>
    requires detail::DualOperands<A, B>
EAGLE_INLINE auto pow(A a, B b) {
    using Parts = detail::Outermost<A, B>;
    const auto power = pow(Parts::value(a), Parts::value(b));
    using Real = detail::PlainElement<stl::remove_const_t<decltype(power)>>;
    const auto x = convert<Real>(Parts::value(a));
    const auto y = convert<Real>(Parts::value(b));

    auto byBase = power;
    auto byExponent = power;
    if constexpr (detail::depthOf<A> == Parts::depth) byBase = detail::scaled(pow(x, y - 1), y);
    if constexpr (detail::depthOf<B> == Parts::depth) byExponent = detail::scaled(log(x), power);
    const auto rule = [&](const auto& dx, const auto& dy) {
        return detail::scaled(byBase, dx) + detail::scaled(byExponent, dy);
    };
    return detail::makeDual(power, rule, a, b);
}

}  // namespace aether::inline EAGLE_ABI
