// What a body sees of a Random, a XoshiroRandom or a Sobol column.
#pragma once

#include <eagle/data/Table.h>
#include <eagle/data/detail/Lanes.h>
#include <eagle/random/detail/Distributions.h>
#include <eagle/random/detail/Sources.h>
#include <eagle/random/detail/Variates.h>

namespace eagle::detail {
struct StreamPlace;
}

namespace eagle::inline EAGLE_ABI {

/// A sample's own random numbers, as float or double. W is the number of samples that the body sees at once. A copy
/// refers to the same stream, so it never repeats a draw.
///
/// Where a draw's mask is false, the stream stays where it is. The draw then gives its distribution's mean, or zero if
/// it takes parameters. A parameter that is out of range gives NaN, or -1 for a count.
template <class T = double, int W = 1, Generator G = Generator::Philox> class RandomStream {
    using Source = detail::Source<G, W>;
    using Variates = detail::Variates<T, W>;
    using Bits = typename Variates::Bits;
    using Real = typename Variates::Real;
    using Block = Vec<Bits, 2>;
    using Count = aether::detail::Packed<stl::int64_t, W>;
    using Doubles = RandomStream<double, W, G>;
    using Distributions = detail::Distributions<Doubles, W>;
    using Double = aether::detail::Packed<double, W>;

public:
    /// The library makes a stream for the body.
    EAGLE_INLINE explicit RandomStream(const Source& source) : source_(source) {}
    /// The same from a generator's state and key.
    EAGLE_INLINE RandomStream(typename Source::State& state, const detail::PhiloxKey& key) : source_{&state, &key} {}

    /// A std::uint64_t; zero where the mask is false.
    template <class Mask = bool> EAGLE_INLINE Bits bits(Mask mask = true) const {
        return draw<1>(mask, Bits(0), [](const Block& block) { return block[0]; });
    }

    /// A std::uint64_t from 0 to `last`, both included, and each as likely. It is zero where the mask is false.
    template <class Mask = bool> EAGLE_INLINE Bits integer(const Bits& last, Mask mask = true) const {
        return draw<1>(mask, Bits(0), [&](Block block) {
            const auto everyValue = ~last == 0;
            const Bits count = aether::select(everyValue, Bits(1), last + 1);
            for (;;) {
                // Bits in the last, incomplete run of `count` would favour some values. Mixing those again, in place
                // of a second draw, leaves the stream's later draws as they are.
                const Bits rest = aether::select(everyValue, block[0], block[0] % count);
                const auto fair = block[0] - rest <= ~last;
                if (aether::all(fair)) {
                    if constexpr (G == Generator::Sobol) {  // whose leading digits are the ones that are spread evenly
                        const auto several = count > 1;
                        return aether::select(several, block[0] / aether::select(several, ~last / count + 1, count),
                                              rest);
                    } else {
                        return rest;
                    }
                }
                block = aether::select(fair, block, detail::philox(block, *source_.key));
            }
        });
    }

    /// Between 0 and 1, and never either.
    template <class Mask = bool> EAGLE_INLINE Real uniform(Mask mask = true) const {
        return draw<1>(mask, Real(0.5F), [](const Block& block) { return Variates::uniform(block[0]); });
    }

    /// With mean 0 and standard deviation 1.
    template <class Mask = bool> EAGLE_INLINE Real normal(Mask mask = true) const {
        if constexpr (G == Generator::Sobol) {
            return draw<1>(mask, Real(0), [](const Block& block) { return Variates::normalQuantile(block[0]); });
        } else {
            return draw<2>(mask, Real(0), [](const Block& block) { return Variates::normals(block)[0]; });
        }
    }

    /// With mean 1, and never 0.
    template <class Mask = bool> EAGLE_INLINE Real exponential(Mask mask = true) const {
        return draw<1>(mask, Real(1), [](const Block& block) { return Variates::exponential(block[0]); });
    }

    /// A Vec of independent variates, two for the cost of one draw.
    template <int N, class Mask = bool> EAGLE_INLINE Vec<Real, N> uniforms(Mask mask = true) const {
        Vec<Real, N> out = inPairs<N>(mask, 0.5F, [](const Block& block) {
            return Vec<Real, 2>{Variates::uniform(block[0]), Variates::uniform(block[1])};
        });
        if constexpr (N % 2 == 1) out[N - 1] = uniform(mask);
        return out;
    }

    /// N standard normal numbers, two for the cost of one draw.
    template <int N, class Mask = bool> EAGLE_INLINE Vec<Real, N> normals(Mask mask = true) const {
        Vec<Real, N> out = inPairs<N>(mask, 0, [](const Block& block) {
            if constexpr (G == Generator::Sobol) {
                return Vec<Real, 2>{Variates::normalQuantile(block[0]), Variates::normalQuantile(block[1])};
            } else {
                return Variates::normals(block);
            }
        });
        if constexpr (N % 2 == 1) out[N - 1] = normal(mask);
        return out;
    }

    /// The same, into a vector.
    template <class X, int N, class Mask = bool> EAGLE_INLINE void uniforms(Vec<X, N>& out, Mask mask = true) const {
        fill(out, uniforms<N>(mask));
    }

    /// Fills a Vec with them.
    template <class X, int N, class Mask = bool> EAGLE_INLINE void normals(Vec<X, N>& out, Mask mask = true) const {
        fill(out, normals<N>(mask));
    }

    /// A point on the unit sphere, as a Vec of three.
    template <class Mask = bool> EAGLE_INLINE Vec<Real, 3> direction(Mask mask = true) const {
        return draw<2>(mask, Vec<Real, 3>{}, [](const Block& block) { return Variates::direction(block); });
    }

    /// Its logarithm is normal, with this mean and standard deviation.
    template <class Mask = bool> EAGLE_INLINE Real lognormal(auto mean, auto sigma, Mask mask = true) const {
        return real(mask, wide(sigma) >= 0, [&](const Doubles& stream, const auto& drawing) {
            return aether::exp(aether::fma(stream.normal(drawing), wide(sigma), wide(mean)));
        });
    }

    /// With a scale of 1, so that its mean is `shape`.
    template <class Mask = bool> EAGLE_INLINE Real gamma(auto shape, Mask mask = true) const {
        return real(mask, wide(shape) >= 0 && aether::isfinite(wide(shape)),
                    [&](const Doubles& stream, const auto& drawing) {
                        return Distributions::gamma(stream, wide(shape), drawing);
                    });
    }

    /// Between 0 and 1, with a mean of a / (a + b).
    template <class Mask = bool> EAGLE_INLINE Real beta(auto a, auto b, Mask mask = true) const {
        const auto valid = wide(a) >= 1e-300 && wide(b) >= 1e-300 && aether::isfinite(wide(a) + wide(b));
        return real(mask, valid, [&](const Doubles& stream, const auto& drawing) {
            return Distributions::beta(stream, wide(a), wide(b), drawing);
        });
    }

    /// A std::int64_t. The mean is from 0 to 1e15.
    template <class Mask = bool> EAGLE_INLINE Count poisson(auto mean, Mask mask = true) const {
        const auto valid = wide(mean) >= 0 && wide(mean) <= Distributions::mostCount;
        return count(mask, valid, [&](const Doubles& stream, const auto& drawing) {
            return Distributions::poisson(stream, wide(mean), drawing);
        });
    }

    /// A std::int64_t: the successes in a whole number of trials, from 0 to 1e15.
    template <class Mask = bool> EAGLE_INLINE Count binomial(auto trials, auto chance, Mask mask = true) const {
        const Double n = wide(trials);
        const Double p = wide(chance);
        const auto valid = n >= 0 && n <= Distributions::mostCount && n == aether::floor(n) && p >= 0 && p <= 1;
        return count(mask, valid, [&](const Doubles& stream, const auto& drawing) {
            return Distributions::binomial(stream, n, p, drawing);
        });
    }

    /// A std::int64_t: a position among the weights, with a chance that goes with its own. It reads them all.
    template <class X, int N, class Mask = bool>
    EAGLE_INLINE Count choice(const Vec<X, N>& weights, Mask mask = true) const {
        return count(mask, true, [&](const Doubles& stream, const auto& drawing) {
            return Distributions::choice(stream, N, [&](stl::size_t k) { return wide(weights[k]); }, drawing);
        });
    }

    /// The same for the weights in a table.
    template <class X, class Mask = bool>
    EAGLE_INLINE Count choice(const Table<X, W>& weights, Mask mask = true) const {
        return count(mask, true, [&](const Doubles& stream, const auto& drawing) {
            return Distributions::choice(
                stream, weights.size(), [&](stl::size_t k) { return Double(aether::convert<double>(weights.at(k))); },
                drawing);
        });
    }

private:
    friend detail::StreamPlace;

    template <int Words, class Mask, class Result, class Transform>
    EAGLE_INLINE Result draw(const Mask& mask, const Result& otherwise, Transform transform) const {
        const auto drawing = detail::takingPart<W>(mask);
        if (!aether::any(drawing)) return otherwise;
        return aether::select(drawing, transform(source_.template next<Words>(drawing)), otherwise);
    }

    /// It leaves out an odd last component.
    template <int N, class Mask, class Transform>
    EAGLE_INLINE Vec<Real, N> inPairs(const Mask& mask, T mean, Transform transform) const {
        Vec<Real, N> out{};
        EAGLE_UNROLL
        for (int k = 0; k + 1 < N; k += 2) {
            const Vec<Real, 2> pair = draw<2>(mask, Vec<Real, 2>{mean, mean}, transform);
            out[k] = pair[0];
            out[k + 1] = pair[1];
        }
        return out;
    }

    template <class X, int N> EAGLE_INLINE static void fill(Vec<X, N>& out, const Vec<Real, N>& variates) {
        static_assert(aether::detail::widthOf<X> == W || !aether::detail::Number<X>,
                      "each sample needs its own vector of variates: start it with eagle::like(x, 0.0)");
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) out[k] = variates[k];
    }

    template <class X> EAGLE_INLINE static Double wide(const X& parameter) {
        static_assert(
            stl::is_arithmetic_v<aether::detail::Element<X>> && !stl::is_same_v<aether::detail::Element<X>, bool>,
            "a distribution's parameter is a plain number, such as a double");
        return aether::convert<double>(parameter);
    }

    template <class Mask, class Valid, class Draw>
    EAGLE_INLINE Double guarded(const Mask& mask, const Valid& valid, double bad, Draw distribution) const {
        const auto asked = detail::takingPart<W>(mask);
        const Double x = aether::any(asked && valid) ? distribution(Doubles(source_), asked && valid) : Double(0);
        return aether::select(asked, aether::select(valid, x, Double(bad)), Double(0));
    }

    template <class Mask, class Valid, class Draw>
    EAGLE_INLINE Real real(const Mask& mask, const Valid& valid, Draw distribution) const {
        constexpr double notANumber = aether::detail::maths::Strict<double>::notANumber;
        return aether::convert<T>(guarded(mask, valid, notANumber, distribution));
    }

    template <class Mask, class Valid, class Draw>
    EAGLE_INLINE Count count(const Mask& mask, const Valid& valid, Draw distribution) const {
        return aether::convert<stl::int64_t>(guarded(mask, valid, -1, distribution));
    }

    Source source_;
};

/// What a body sees of a XoshiroRandom, and of a Sobol.
template <class T = double, int W = 1> using XoshiroStream = RandomStream<T, W, Generator::Xoshiro>;
/// What a body sees of a Sobol column.
template <class T = double, int W = 1> using SobolStream = RandomStream<T, W, Generator::Sobol>;

}  // namespace eagle::inline EAGLE_ABI

namespace eagle::detail {

/// A stream's state, which a reverse pass sets back.
struct StreamPlace {
    template <class Stream> EAGLE_INLINE static auto& of(const Stream& stream) { return *stream.source_.state; }
};

}  // namespace eagle::detail
