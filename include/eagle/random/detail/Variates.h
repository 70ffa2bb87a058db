// How random bits become variates. Users' results depend on every rounding here, so none of it may ever change.
//
// The bits are the same on every back end, because only operations that IEEE 754 defines exactly are used, and no
// compiler is left to choose what to fuse: a product that meets a sum is either exact or a call of fma.
#pragma once

#include <eagle/random/detail/Philox.h>

namespace eagle::detail::inline EAGLE_ABI {

/// Variates of type T, float or double, for W samples.
template <class T, int W> class Variates {
public:
    using Bits = aether::detail::Packed<stl::uint64_t, W>;
    using Real = aether::detail::Packed<T, W>;

    /// In double, the middle of one of 2^52 equal parts of (0, 1). In float, the middle of one of 2^47, rounded and
    /// kept below 1, so that small values are as fine as a float allows and the tails of the other variates stay long.
    EAGLE_INLINE static Real uniform(const Bits& bits) {
        if constexpr (isDouble) {
            return reinterpreted<Real>(bits >> 12 | bitsOf(1)) - (1 - 0x1p-53);
        } else {
            const auto field = [](const Bits& x) { return Real(aether::detail::cast<int>(x)); };
            const Real u = field(bits >> 40) * 0x1p-24F + field((bits >> 16 & 0xFFFFFF) | 1) * 0x1p-48F;
            return aether::select(u < 1, u, 1 - 0x1p-24F);
        }
    }

    EAGLE_INLINE static Real exponential(const Bits& bits) { return minusLog(uniform(bits)); }

    /// Box and Muller's pair: r cos(2πv) and r sin(2πv). An optimiser drops the second if it is not used.
    EAGLE_INLINE static Vec<Real, 2> normals(const Vec<Bits, 2>& block) {
        const Real radius = aether::sqrt(2 * exponential(block[0]));
        const Real turn = uniform(block[1]) - half;
        const Real x = 2 * aether::abs(turn) - half;
        const Real y = half - aether::abs(x);
        return {rounded(radius, sinPi(x)), rounded(radius, sinPi(aether::select(turn < 0, y, -y)))};
    }

private:
    static constexpr bool isDouble = sizeof(T) == 8;
    static constexpr int fractionBits = isDouble ? 52 : 23;
    static constexpr T half = 0.5;
    using Unsigned = stl::conditional_t<isDouble, stl::uint64_t, stl::uint32_t>;

    EAGLE_INLINE static Unsigned bitsOf(T x) { return reinterpreted<Unsigned>(x); }

    /// a times b, in a form that cannot be fused with the caller's next addition.
    EAGLE_INLINE static Real rounded(const Real& a, const Real& b) { return aether::fma(a, b, T{0}); }

    /// The first `terms` terms of a power series, by Horner's rule.
    template <int terms, int N> EAGLE_INLINE static Real series(const double (&coefficients)[N], const Real& z) {
        Real sum = static_cast<T>(coefficients[terms - 1]);
        EAGLE_UNROLL
        for (int k = terms - 2; k >= 0; --k) sum = aether::fma(sum, z, static_cast<T>(coefficients[k]));
        return sum;
    }

    // NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no <numbers>

    /// -ln u, for a normal number u = m 2^-e below 1, with m between √½ and √2: e ln 2 + 2 atanh((1 - m) / (1 + m)).
    EAGLE_INLINE static Real minusLog(const Real& u) {
        using Pattern = aether::detail::Packed<Unsigned, W>;
        constexpr T lastUnit = Unsigned{1} << fractionBits;  // the number whose last bit is worth 1
        const auto pattern = reinterpreted<Pattern>(u);
        const Pattern exponent = (bitsOf(static_cast<T>(1.4142135623730951)) - pattern) >> fractionBits;
        const auto m = reinterpreted<Real>(pattern + (exponent << fractionBits));
        const Real e = reinterpreted<Real>(exponent | bitsOf(lastUnit)) - lastUnit;

        constexpr double taylor[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                     2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
        const Real s = (1 - m) / (1 + m);
        return aether::fma(s, series<isDouble ? 10 : 5>(taylor, s * s), e * static_cast<T>(0.6931471805599453));
    }

    /// sin(πx), for x from -½ to ½.
    EAGLE_INLINE static Real sinPi(const Real& x) {
        constexpr double taylor[] = {3.141592653589793,       -5.16771278004997,       2.5501640398773455,
                                     -0.5992645293207921,     0.08214588661112823,     -0.0073704309457143504,
                                     0.00046630280576761255,  -2.1915353447830217e-05, 7.952054001475513e-07,
                                     -2.2948428997269873e-08, 5.392664662608129e-10};
        return x * series<isDouble ? 11 : 7>(taylor, x * x);
    }

    // NOLINTEND(modernize-use-std-numbers)
};

}  // namespace eagle::detail::inline EAGLE_ABI
