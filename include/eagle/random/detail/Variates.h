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
        return onCircle(aether::sqrt(2 * exponential(block[0])), block[1]);
    }

    /// By Archimedes' theorem, the height of a point on a sphere is uniform.
    EAGLE_INLINE static Vec<Real, 3> direction(const Vec<Bits, 2>& block) {
        const Real z = aether::fma(uniform(block[0]), T{2}, T{-1});
        const Vec<Real, 2> around = onCircle(aether::sqrt((1 - z) * (1 + z)), block[1]);
        return {around[0], around[1], z};
    }

    /// The normal variate below which lies a share of uniform(bits), by Wichura's AS 241 (1988).
    EAGLE_INLINE static Real normalQuantile(const Bits& bits) {
        if constexpr (isDouble) {
            constexpr double middle[2][8] = {
                {3.3871328727963666080, 1.3314166789178437745e2, 1.9715909503065514427e3, 1.3731693765509461125e4,
                 4.5921953931549871457e4, 6.7265770927008700853e4, 3.3430575583588128105e4, 2.5090809287301226727e3},
                {1, 4.2313330701600911252e1, 6.8718700749205790830e2, 5.3941960214247511077e3, 2.1213794301586595867e4,
                 3.9307895800092710610e4, 2.8729085735721942674e4, 5.2264952788528545610e3}};
            constexpr double near[2][8] = {
                {1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
                 1.27045825245236838258, 2.41780725177450611770e-1, 2.27238449892691845833e-2,
                 7.74545014278341407640e-4},
                {1, 2.05319162663775882187, 1.67638483018380384940, 6.89767334985100004550e-1,
                 1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
                 1.05075007164441684324e-9}};
            constexpr double far[2][8] = {
                {6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580, 2.96560571828504891230e-1,
                 2.65321895265761230930e-2, 1.24266094738807843860e-3, 2.71155556874348757815e-5,
                 2.01033439929228813265e-7},
                {1, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
                 7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
                 2.04426310338993978564e-15}};
            const Real q = uniform(bits) - half;
            const Real x = rounded(q, ratio(middle, aether::fma(-q, q, 0.180625)));
            if (aether::all(aether::abs(q) <= 0.425)) return x;
            const Real r = aether::sqrt(minusLog(half - aether::abs(q)));
            Real tail = ratio(near, r - 1.6);
            if (aether::any(r > 5)) tail = aether::select(r > 5, ratio(far, r - 5), tail);
            return aether::select(aether::abs(q) <= 0.425, x, aether::select(q < 0, -tail, tail));
        } else {
            return aether::convert<T>(Variates<double, W>::normalQuantile(bits));
        }
    }

private:
    EAGLE_INLINE static Vec<Real, 2> onCircle(const Real& radius, const Bits& bits) {
        const Real turn = uniform(bits) - half;
        const Real x = 2 * aether::abs(turn) - half;
        const Real y = half - aether::abs(x);
        return {rounded(radius, sinPi(x)), rounded(radius, sinPi(aether::select(turn < 0, y, -y)))};
    }

    EAGLE_INLINE static Real ratio(const double (&coefficients)[2][8], const Real& z) {
        return series<8>(coefficients[0], z) / series<8>(coefficients[1], z);
    }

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
