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
        return select(change == 0, 0, slope * change);
    }
}

/// The result of a function that has this value and this slope at x.
template <class T, int N> EAGLE_INLINE Dual<T, N> chain(const Dual<T, N>& x, const T& value, const T& slope) {
    return detail::makeDual(value, [&](const T& dx) { return detail::scaled(slope, dx); }, x);
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

template <class T, int N> EAGLE_INLINE auto isfinite(Dual<T, N> x) { return isfinite(x.value()); }

template <class T, int N> EAGLE_INLINE Dual<T, N> floor(Dual<T, N> x) { return floor(detail::plainValue(x)); }

/// The slope at 0 is 1.
template <class T, int N> EAGLE_INLINE Dual<T, N> abs(Dual<T, N> x) {
    return detail::makeDual(abs(x.value()), [&](const T& dx) { return select(x < 0, -dx, dx); }, x);
}

template <class A, class B, class C>
    requires detail::DualOperands<A, B, C>
EAGLE_INLINE auto fma(A a, B b, C c) {
    using Parts = detail::Outermost<A, B, C>;
    const auto x = Parts::value(a);
    const auto y = Parts::value(b);
    const auto rule = [&](const auto& dx, const auto& dy, const auto& dz) { return y * dx + x * dy + dz; };
    return detail::makeDual(fma(x, y, Parts::value(c)), rule, a, b, c);
}

template <class T, int N> EAGLE_INLINE Dual<T, N> sqrt(Dual<T, N> x) {
    const T root = sqrt(x.value());
    return detail::chain<T>(x, root, 0.5F / abs(root));  // the root of -0 is -0
}

template <class T, int N> EAGLE_INLINE Dual<T, N> rsqrt(Dual<T, N> x) {
    const T root = rsqrt(x.value());
    return detail::chain<T>(x, root, -0.5F * root * root * root);
}

template <class T, int N> EAGLE_INLINE Dual<T, N> sin(Dual<T, N> x) {
    return detail::chain<T>(x, sin(x.value()), cos(x.value()));
}

template <class T, int N> EAGLE_INLINE Dual<T, N> cos(Dual<T, N> x) {
    return detail::chain<T>(x, cos(x.value()), -sin(x.value()));
}

template <class T, int N> EAGLE_INLINE Dual<T, N> tan(Dual<T, N> x) {
    const T tangent = tan(x.value());
    return detail::chain<T>(x, tangent, 1 + tangent * tangent);
}

template <class T, int N> EAGLE_INLINE Dual<T, N> exp(Dual<T, N> x) {
    const T power = exp(x.value());
    return detail::chain<T>(x, power, power);
}

template <class T, int N> EAGLE_INLINE Dual<T, N> log(Dual<T, N> x) {
    return detail::chain<T>(x, log(x.value()), 1 / x.value());
}

template <class T, int N> EAGLE_INLINE Dual<T, N> tanh(Dual<T, N> x) {
    const T decay = exp(-2 * abs(x.value()));  // 1 - tanh² would lose every digit in the tails
    return detail::chain<T>(x, tanh(x.value()), 4 * decay / ((1 + decay) * (1 + decay)));
}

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
    const auto rate = 1 / (x * x + y * y) / unit;
    const auto rule = [&](const auto& dy, const auto& dx) {
        return detail::scaled(x * rate, dy) - detail::scaled(y * rate, dx);
    };
    return detail::makeDual(angle, rule, a, b);
}

/// An exponent that does not change adds nothing, so the base may then be zero or negative.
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
