// What a body sees of a Random column.
#pragma once

#include <eagle/data/detail/Lanes.h>
#include <eagle/random/detail/Variates.h>

namespace eagle::detail {
struct StreamPlace;
}

namespace eagle::inline EAGLE_ABI {

/// A sample's own random numbers, as float or double. W is the number of samples that the body sees at once. A copy
/// refers to the same stream, so it never repeats a draw.
///
/// Where a draw's mask is false, the stream stays where it is, and the draw gives its distribution's mean.
template <class T = double, int W = 1> class RandomStream {
    using Variates = detail::Variates<T, W>;
    using Bits = typename Variates::Bits;
    using Real = typename Variates::Real;
    using Block = Vec<Bits, 2>;

public:
    /// `counter` holds the number of draws so far, and the sample's index.
    EAGLE_INLINE RandomStream(Block& counter, const detail::PhiloxKey& key) : counter_(&counter), key_(&key) {}

    /// A std::uint64_t; zero where the mask is false.
    template <class Mask = bool> EAGLE_INLINE Bits bits(Mask mask = true) const {
        return draw(mask, Bits(0), [](const Block& block) { return block[0]; });
    }

    /// A std::uint64_t from 0 to `last`, both included, and each as likely. It is zero where the mask is false.
    template <class Mask = bool> EAGLE_INLINE Bits integer(const Bits& last, Mask mask = true) const {
        return draw(mask, Bits(0), [&](Block block) {
            const auto everyValue = ~last == 0;
            const Bits count = aether::select(everyValue, Bits(1), last + 1);
            for (;;) {
                // Bits in the last, incomplete run of `count` would favour low values. Mixing those again, in place of
                // a second draw, leaves the stream's later draws as they are.
                const Bits rest = aether::select(everyValue, block[0], block[0] % count);
                const auto fair = block[0] - rest <= ~last;
                if (aether::all(fair)) return rest;
                block = aether::select(fair, block, detail::philox(block, *key_));
            }
        });
    }

    /// Between 0 and 1, and never either.
    template <class Mask = bool> EAGLE_INLINE Real uniform(Mask mask = true) const {
        return draw(mask, Real(0.5F), [](const Block& block) { return Variates::uniform(block[0]); });
    }

    /// With mean 0 and standard deviation 1.
    template <class Mask = bool> EAGLE_INLINE Real normal(Mask mask = true) const {
        return draw(mask, Real(0), [](const Block& block) { return Variates::normals(block)[0]; });
    }

    /// With mean 1, and never 0.
    template <class Mask = bool> EAGLE_INLINE Real exponential(Mask mask = true) const {
        return draw(mask, Real(1), [](const Block& block) { return Variates::exponential(block[0]); });
    }

    /// Fills a vector with independent variates, two for the cost of one draw.
    template <class X, int N, class Mask = bool> EAGLE_INLINE void uniforms(Vec<X, N>& out, Mask mask = true) const {
        fill(out, mask, 0.5F,
             [](const Block& block) { return Vec<Real, 2>{Variates::uniform(block[0]), Variates::uniform(block[1])}; });
    }

    template <class X, int N, class Mask = bool> EAGLE_INLINE void normals(Vec<X, N>& out, Mask mask = true) const {
        fill(out, mask, 0, [](const Block& block) { return Variates::normals(block); });
    }

private:
    friend detail::StreamPlace;

    template <class Mask, class Result, class Transform>
    EAGLE_INLINE Result draw(const Mask& mask, const Result& otherwise, Transform transform) const {
        const auto drawing = detail::takingPart<W>(mask);
        if (!aether::any(drawing)) return otherwise;
        const Block block = detail::philox(*counter_, *key_);
        (*counter_)[0] = aether::select(drawing, (*counter_)[0] + 1, (*counter_)[0]);
        return aether::select(drawing, transform(block), otherwise);
    }

    template <class X, int N, class Mask, class Transform>
    EAGLE_INLINE void fill(Vec<X, N>& out, const Mask& mask, T mean, Transform transform) const {
        static_assert(aether::detail::widthOf<X> == W || !aether::detail::Number<X>,
                      "each sample needs its own vector of variates: start it with eagle::like(x, 0.0)");
        EAGLE_UNROLL
        for (int k = 0; k < N; k += 2) {
            const Vec<Real, 2> pair = draw(mask, Vec<Real, 2>{mean, mean}, transform);
            out[k] = pair[0];
            if (k + 1 < N) out[k + 1] = pair[1];
        }
    }

    // These are no references, so that a pass of repeatUntil can hold a copy.
    Block* counter_;
    const detail::PhiloxKey* key_;
};

}  // namespace eagle::inline EAGLE_ABI

namespace eagle::detail {

/// The number of a stream's draws so far, which a reverse pass sets back.
struct StreamPlace {
    template <class T, int W> EAGLE_INLINE static auto& of(const RandomStream<T, W>& stream) {
        return (*stream.counter_)[0];
    }
};

}  // namespace eagle::detail
