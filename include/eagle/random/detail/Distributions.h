// The distributions that have parameters. Each takes a stream of doubles, and the lanes that are drawing.
//
// As in Variates.h, a product that meets a sum is a call of fma, so that every back end gives the same bits.
#pragma once

#include <aether/detail/Packed.h>
#include <eagle/core/Config.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Stream, int W> class Distributions {
public:
    using Real = aether::detail::Packed<double, W>;
    using Mask = aether::detail::Packed<bool, W>;

    /// The largest mean or number of trials, below which every count is exact in a double.
    static constexpr double mostCount = 1e15;

    EAGLE_INLINE static Real gamma(const Stream& stream, const Real& shape, const Mask& drawing) {
        const auto [value, decay] = gammaParts(stream, shape, drawing);
        return aether::any(decay > 0) ? times(value, aether::exp(-decay)) : value;
    }

    EAGLE_INLINE static Real beta(const Stream& stream, const Real& a, const Real& b, const Mask& drawing) {
        const Parts x = gammaParts(stream, a, drawing);
        const Parts y = gammaParts(stream, b, drawing);
        return 1 / aether::fma(y.value / x.value, aether::exp(x.decay - y.decay), 1.0);
    }

    /// Hörmann's PTRS (1993).
    EAGLE_INLINE static Real poisson(const Stream& stream, const Real& mean, const Mask& drawing) {
        Real count = 0;
        if (const Mask few = drawing && mean < 10; aether::any(few)) {
            count = inverted(stream, few, aether::exp(-mean), [&](double k) { return mean / k; });
        }
        if (const Mask many = drawing && mean >= 10; aether::any(many)) {
            const Real b = aether::fma(aether::sqrt(mean), 2.53, 0.931);
            const Hat hat{aether::fma(b, 0.02483, -0.059), b, mean + 0.43, 0.9277 - 3.6224 / (b - 2),
                          1.1239 + 1.1328 / (b - 3.4)};
            const auto logChance = [&](const Real& k) { return logPoisson(k, mean); };
            count = aether::select(many, rejected(stream, many, hat, 2 * mostCount, logChance), count);
        }
        return count;
    }

    /// Hörmann's BTRS (1993).
    EAGLE_INLINE static Real binomial(const Stream& stream, const Real& n, const Real& chance, const Mask& drawing) {
        const Real p = aether::min(chance, 1 - chance);
        const Real mean = times(n, p);
        Real count = 0;
        if (const Mask few = drawing && mean < 10; aether::any(few)) {
            const Real odds = p / (1 - p);
            const Real ofNone = aether::exp(times(n, aether::log1p(-p)));
            count = inverted(stream, few, ofNone, [&](double k) { return (n - (k - 1)) * odds / k; });
        }
        if (const Mask many = drawing && mean >= 10; aether::any(many)) {
            const Real deviation = aether::sqrt(mean * (1 - p));
            const Real b = aether::fma(deviation, 2.53, 1.15);
            const Hat hat{aether::fma(b, 0.0248, aether::fma(p, 0.01, -0.0873)), b, mean + 0.5, 0.92 - 4.2 / b,
                          (2.83 + 5.1 / b) * deviation};
            const auto logChance = [&](const Real& k) {
                Real ratio = 0;  // to the mode's. It is that of two Poisson counts which add up to n
                EAGLE_ROLLED
                for (int term = 0; term < 4; ++term) {
                    const Real own = term < 2 ? k : aether::floor(mean + p);
                    const Real part = logPoisson(term % 2 == 0 ? own : n - own, term % 2 == 0 ? mean : n - mean);
                    ratio += term < 2 ? part : -part;
                }
                return ratio;
            };
            count = aether::select(many, rejected(stream, many, hat, n, logChance), count);
        }
        return aether::select(chance > 0.5, n - count, count);
    }

    /// The first k at which the running sum of `weight(k)` passes a uniform share of the total; or -1 for bad weights.
    template <class Weight>
    EAGLE_INLINE static Real choice(const Stream& stream, stl::size_t count, Weight weight, const Mask& drawing) {
        Real total = 0;
        Mask valid = true;
        for (stl::size_t k = 0; k < count; ++k) {
            total += weight(k);
            valid = valid && weight(k) >= 0;
        }
        const Real share = times(stream.uniform(drawing), total);
        Real sum = 0;
        Real chosen = 0;
        for (stl::size_t k = 0; k < count; ++k) {
            chosen = aether::select(sum <= share && weight(k) > 0, static_cast<double>(k), chosen);
            sum += weight(k);
        }
        return aether::select(valid && total > 0 && aether::isfinite(total), chosen, -1.0);
    }

private:
    /// A product that cannot be fused with the caller's next addition.
    EAGLE_INLINE static Real times(const Real& a, const Real& b) { return aether::fma(a, b, 0.0); }

    /// A gamma variate is `value * exp(-decay)`, which for a small shape may underflow.
    struct Parts {
        Real value;
        Real decay;
    };

    /// Marsaglia and Tsang (2000).
    EAGLE_INLINE static Parts gammaParts(const Stream& stream, const Real& shape, const Mask& drawing) {
        const Mask small = drawing && shape < 1;
        const Real d = aether::select(small, shape + 1, shape) - 1.0 / 3;
        const Real c = 1 / (3 * aether::sqrt(d));
        Real value = 1;
        for (Mask trying = drawing; aether::any(trying);) {
            const Real x = stream.normal(trying);
            const Real t = times(c, x);
            const Real root = 1 + t;
            const Real cubic = aether::fma(-t * t, 3 + t, times(aether::log1p(t) - t, 3.0));
            const Real logChance = aether::fma(d, cubic, times(x * 0.5, x));
            const Real bar = -stream.exponential(trying);
            const Mask accepted = trying && root > 0 && bar < logChance;
            value = aether::select(accepted, d * (root * root * root), value);
            trying = trying && !accepted;
        }
        return {value, aether::select(small, stream.exponential(small) / aether::abs(shape), 0.0)};
    }

    /// Adds up the chances from that of zero on. `ratio(k)` is that of k over that of k - 1.
    template <class Ratio>
    EAGLE_INLINE static Real inverted(const Stream& stream, const Mask& drawing, Real chance, Ratio ratio) {
        Real rest = stream.uniform(drawing) - times(chance, 1.0);
        Real count = 0;
        Mask going = drawing && rest > 0;
        for (double k = 1; aether::any(going); ++k) {
            chance = times(chance, ratio(k));
            going = going && chance > 0x1p-60;  // rounding may leave a rest that no chances make up
            count = aether::select(going, k, count);
            rest -= chance;
            going = going && rest > 0;
        }
        return count;
    }

    /// A curve above the chances, in the letters of Hörmann's papers.
    struct Hat {
        Real a, b, centre, squeeze, height;
    };

    template <class LogChance>
    EAGLE_INLINE static Real rejected(const Stream& stream, Mask trying, const Hat& hat, const Real& last,
                                      LogChance logChance) {
        Real count = 0;
        while (aether::any(trying)) {
            const auto pair = stream.template uniforms<2>(trying);
            const Real u = pair[0] - 0.5;
            const Real margin = 0.5 - aether::abs(u);
            const Real k = aether::floor(aether::fma(2 * hat.a / margin + hat.b, u, hat.centre));
            const Mask possible = trying && k >= 0 && k <= last;
            Mask accepted = possible && margin >= 0.07 && pair[1] <= hat.squeeze;
            if (aether::any(possible && !accepted)) {
                const Real below = aether::log(pair[1] * hat.height / (hat.a / (margin * margin) + hat.b));
                accepted = accepted || (possible && below <= logChance(aether::select(possible, k, 0.0)));
            }
            count = aether::select(accepted, k, count);
            trying = trying && !accepted;
        }
        return count;
    }

    /// The logarithm of a Poisson chance, without the cancellation of its usual form. It goes by that of k + 8, for
    /// which Stirling's series is good to 1e-11.
    EAGLE_INLINE static Real logPoisson(const Real& k, const Real& mean) {
        const Real z = k + 8;
        const Real perMean = 1 / mean;
        Real factor = 1 / aether::sqrt(6.283185307179586 * z);
        EAGLE_UNROLL
        for (int j = 1; j <= 8; ++j) factor *= (k + j) * perMean;
        const Real r = 1 / (z * z);
        const Real series =
            aether::fma(aether::fma(aether::fma(r, -1.0 / 1680, 1.0 / 1260), r, -1.0 / 360), r, 1.0 / 12);
        return aether::fma(-z, aether::log1p((z - mean) / mean), z - mean) + (aether::log(factor) - series / z);
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
