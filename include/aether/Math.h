// Maths for bodies, on numbers and packets. docs/maths.md gives each function's error bound.
#pragma once

#include <aether/detail/maths/Powers.h>
#include <aether/detail/maths/Remainders.h>
#include <aether/detail/maths/Special.h>
#include <aether/detail/maths/Trigonometric.h>

namespace aether::detail::inline EAGLE_ABI {

#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
template <class Function, class... R>
[[gnu::target("fma"), gnu::flatten, gnu::noinline]] auto withFmaInstruction(Function function, R... x) {
    return function(x...);
}

template <class Function, class... R> [[gnu::noinline]] auto withFmaFromLibrary(Function function, R... x) {
    return function(x...);
}
#endif

/// `function` of Strict numbers. A build for any x86-64 has no fused multiply-add, and the C library's is slow, so such
/// a build keeps a second copy for the processors that do have one.
template <class Function, class... X> EAGLE_INLINE auto strictly(Function function, X... x) {
#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
    return __builtin_cpu_supports("fma") ? withFmaInstruction(function, maths::Strict<X>(x)...)
                                         : withFmaFromLibrary(function, maths::Strict<X>(x)...);
#else
    return function(maths::Strict<X>(detail::settled(x))...);
#endif
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

// A long double goes to the C library. A GPU has none.
#ifdef __CUDA_ARCH__
#define EAGLE_OF_LONG_DOUBLE(name, x) ::name(double(x)...)
#else
#define EAGLE_OF_LONG_DOUBLE(name, x) ::name##l(Real(x)...)
#endif

#define EAGLE_MATH_FUNCTION(name, arity, Kind)                                                            \
    EAGLE_YIELDING(arity, Kind) name(X... x) {                                                            \
        using Real = detail::Real<X...>;                                                                  \
        if constexpr (sizeof(detail::Element<Real>) > 8) {                                                \
            return EAGLE_OF_LONG_DOUBLE(name, x);                                                         \
        } else {                                                                                          \
            const auto function = [](auto... r) EAGLE_ALWAYS { return detail::maths::name(r...).value; }; \
            return detail::strictly(function, Real(x)...);                                                \
        }                                                                                                 \
    }

// SoftDouble has its own versions of these.
/// e to the power x. Like every function here, it takes integers as double, passes a long double to the C library,
/// gives what C gives for special values, and never sets `errno`.
EAGLE_MATH_FUNCTION(exp, 1, Number)
/// The natural logarithm.
EAGLE_MATH_FUNCTION(log, 1, Number)
/// The first argument to the power of the second. The usual exact cases, such as `pow(3, 2)`, are exact, but others
/// need not be the nearest number: `pow(10, -1)` is the double below 0.1.
EAGLE_MATH_FUNCTION(pow, 2, Number)
/// The sine of an angle in radians.
EAGLE_MATH_FUNCTION(sin, 1, Number)
/// The cosine of an angle in radians.
EAGLE_MATH_FUNCTION(cos, 1, Number)
/// The tangent of an angle in radians.
EAGLE_MATH_FUNCTION(tan, 1, Number)
/// `atan2(y, x)` is the angle of the point (x, y), from -pi to pi.
EAGLE_MATH_FUNCTION(atan2, 2, Number)
/// The hyperbolic tangent.
EAGLE_MATH_FUNCTION(tanh, 1, Number)

/// 2 to the power x.
EAGLE_MATH_FUNCTION(exp2, 1, PlainOrSoft)
/// 10 to the power x.
EAGLE_MATH_FUNCTION(exp10, 1, PlainOrSoft)
/// `exp(x) - 1`, accurate also for small x.
EAGLE_MATH_FUNCTION(expm1, 1, PlainOrSoft)
/// The logarithm to base 2.
EAGLE_MATH_FUNCTION(log2, 1, PlainOrSoft)
/// The logarithm to base 10. The usual exact cases, such as `log10(1000)`, are exact.
EAGLE_MATH_FUNCTION(log10, 1, PlainOrSoft)
/// `log(1 + x)`, accurate also for small x.
EAGLE_MATH_FUNCTION(log1p, 1, PlainOrSoft)
/// The cube root. The usual exact cases, such as `cbrt(27)`, are exact.
EAGLE_MATH_FUNCTION(cbrt, 1, PlainOrSoft)
/// The length of the vector (x, y), with no overflow on the way.
EAGLE_MATH_FUNCTION(hypot, 2, PlainOrSoft)
/// The inverse sine, in radians.
EAGLE_MATH_FUNCTION(asin, 1, PlainOrSoft)
/// The inverse cosine, in radians.
EAGLE_MATH_FUNCTION(acos, 1, PlainOrSoft)
/// The inverse tangent, in radians.
EAGLE_MATH_FUNCTION(atan, 1, PlainOrSoft)
/// The hyperbolic sine.
EAGLE_MATH_FUNCTION(sinh, 1, PlainOrSoft)
/// The hyperbolic cosine.
EAGLE_MATH_FUNCTION(cosh, 1, PlainOrSoft)
/// The inverse hyperbolic sine.
EAGLE_MATH_FUNCTION(asinh, 1, PlainOrSoft)
/// The inverse hyperbolic cosine.
EAGLE_MATH_FUNCTION(acosh, 1, PlainOrSoft)
/// The inverse hyperbolic tangent.
EAGLE_MATH_FUNCTION(atanh, 1, PlainOrSoft)
/// The error function.
EAGLE_MATH_FUNCTION(erf, 1, PlainOrSoft)
/// `1 - erf(x)`, accurate also for large x.
EAGLE_MATH_FUNCTION(erfc, 1, PlainOrSoft)
/// The logarithm of the gamma function's magnitude. It has many zeros below x = 0, so there the error of a result
/// smaller than 1 counts in the last place of 1.
EAGLE_MATH_FUNCTION(lgamma, 1, PlainOrSoft)
/// The gamma function. The usual exact cases, such as `tgamma(5)`, are exact.
EAGLE_MATH_FUNCTION(tgamma, 1, PlainOrSoft)
/// Rounds up to a whole number.
EAGLE_MATH_FUNCTION(ceil, 1, PlainOrSoft)
/// Rounds towards zero.
EAGLE_MATH_FUNCTION(trunc, 1, PlainOrSoft)
/// Rounds to the nearest whole number, and a half away from zero.
EAGLE_MATH_FUNCTION(round, 1, PlainOrSoft)
/// Rounds to the nearest whole number, and a half to the even neighbour.
EAGLE_MATH_FUNCTION(rint, 1, PlainOrSoft)
/// The remainder of x / y, with the sign of x.
EAGLE_MATH_FUNCTION(fmod, 2, PlainOrSoft)

#undef EAGLE_MATH_FUNCTION
#undef EAGLE_OF_LONG_DOUBLE

/// `1 / sqrt(x)`. With AVX-512 or on a GPU, it is faster than a root and a division.
template <detail::Number X> EAGLE_INLINE auto rsqrt(X x) {
    if constexpr (sizeof(detail::Element<X>) > 8) {
        return 1 / aether::sqrt(x);
    } else {
        const auto function = [](auto r) EAGLE_ALWAYS { return detail::maths::rsqrt(r).value; };
        return detail::strictly(function, detail::Real<X>(x));
    }
}

/// What `sincos` returns.
template <class X> struct SineAndCosine {
    X sin;  ///< The sine.
    X cos;  ///< The cosine.
};

/// `sin(x)` and `cos(x)`, for little more than the price of one: `auto [sine, cosine] = sincos(x);`. The bits are those
/// of the two functions.
EAGLE_YIELDING(1, PlainOrSoft) sincos(X... x) {
    using Real = detail::Real<X...>;
    if constexpr (detail::LaneType<detail::Element<Real>>) {
        const auto both = [](auto r) EAGLE_ALWAYS {
            auto angle = detail::maths::reduce<false>(r);
            return SineAndCosine<Real>{sineOf<false>(angle).value, sineOf<false>(nextQuadrant(angle)).value};
        };
        return detail::strictly(both, Real(x)...);
    } else {
        return SineAndCosine<Real>{sin(x...), cos(x...)};
    }
}

}  // namespace aether::inline EAGLE_ABI
