// Each generator as a sample's source of random words. Users' results depend on every bit here.
//
// `next<N>(drawing)` gives N words, one or two, and moves on the lanes that are drawing.
#pragma once

#include <eagle/data/detail/Fault.h>
#include <eagle/random/Generator.h>
#include <eagle/random/detail/Philox.h>

namespace eagle::detail {

/// For each dimension, each hexadecimal digit of an index and each of its values, the exclusive or of the direction
/// numbers that it picks. Their bits are reversed, so that the first binary digit of a coordinate is the lowest bit.
struct SobolTable {
    static constexpr stl::size_t digits = 8;
    static constexpr stl::size_t entriesEach = 16 * digits;

    const stl::uint32_t* entries;
    stl::uint64_t dimensions;
    FaultOrigin origin;
};

}  // namespace eagle::detail

namespace eagle::detail::inline EAGLE_ABI {

template <int W> using Word = aether::detail::Packed<stl::uint64_t, W>;

template <Generator G, int W> struct Source;

/// The state is the number of draws so far, and the sample's index. A draw is a whole block.
template <int W> struct Source<Generator::Philox, W> {
    using State = Vec<Word<W>, 2>;

    // These are no references, so that a pass of repeatUntil can hold a copy.
    State* state;
    const PhiloxKey* key;

    template <int N, class Mask> EAGLE_INLINE Vec<Word<W>, 2> next(const Mask& drawing) const {
        const auto block = philox(*state, *key);
        (*state)[0] = aether::select(drawing, (*state)[0] + 1, (*state)[0]);
        return block;
    }
};

/// xoshiro256++ (Blackman and Vigna, 2021).
template <int W> struct Source<Generator::Xoshiro, W> {
    using State = Vec<Word<W>, 4>;

    State* state;
    const PhiloxKey* key;

    template <int N, class Mask> EAGLE_INLINE Vec<Word<W>, 2> next(const Mask& drawing) const {
        State s = *state;
        Vec<Word<W>, 2> words{};
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) {
            words[k] = rotated(s[0] + s[3], 23) + s[0];
            s = {s[0] ^ s[1] ^ s[3], s[0] ^ s[1] ^ s[2], s[0] ^ s[2] ^ s[1] << 17, rotated(s[1] ^ s[3], 45)};
        }
        *state = aether::select(drawing, s, *state);
        return words;
    }

private:
    EAGLE_INLINE static Word<W> rotated(const Word<W>& x, int by) { return x << by | x >> (64 - by); }
};

/// The state is as Philox's, and each word is the next coordinate of the sample's point.
template <int W> struct Source<Generator::Sobol, W> {
    using State = Vec<Word<W>, 2>;

    State* state;
    const PhiloxKey* key;
    const SobolTable* table;

    template <int N, class Mask> EAGLE_INLINE Vec<Word<W>, 2> next(const Mask& drawing) const {
        Vec<Word<W>, 2> words{};
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) {
            const Word<W> dimension = (*state)[0];
            const auto exists = dimension < table->dimensions;
            if (aether::any(drawing && !exists)) [[unlikely]] {
                table->origin.raise(Fault::Kind::PastDimensions, 0, table->dimensions);
            }
            words[k] = reversed(scrambled(coordinate(aether::select(exists, dimension, Word<W>(0))), dimension));
            (*state)[0] = aether::select(drawing, dimension + 1, dimension);
        }
        return words;
    }

private:
    EAGLE_INLINE Word<W> coordinate(const Word<W>& dimension) const {
        using aether::detail::getLane;
        return aether::detail::fromLanes<stl::uint64_t, W>([&](int lane) {
            const stl::uint32_t* const own = table->entries + getLane(dimension, lane) * SobolTable::entriesEach;
            const stl::uint64_t index = getLane((*state)[1], lane);
            stl::uint32_t x = 0;
            EAGLE_UNROLL
            for (stl::size_t digit = 0; digit < SobolTable::digits; ++digit)
                x ^= own[16 * digit + (index >> 4 * digit & 15)];
            return stl::uint64_t{x};
        });
    }

    /// Owen's scrambling by a hash, after Laine and Karras (2011). In a sum or a product a bit depends on the lower
    /// ones alone, so each step flips a digit by the digits before it. The first makes each point uniform by itself.
    EAGLE_INLINE Word<W> scrambled(Word<W> x, const Word<W>& dimension) const {
        const auto random = philox(State{dimension, ~stl::uint64_t{0}}, *key);
        x += random[0];
        x ^= x * 0x9E3779B97F4A7C16;
        x = x * (random[1] | 1) + (random[0] >> 32);
        x ^= x * 0xBB67AE8584CAA73A;
        x = x * (random[1] >> 31 | 1);
        return x ^ x * 0x3C6EF372FE94F82A;
    }

    EAGLE_INLINE static Word<W> reversed(Word<W> x) {
        stl::uint64_t low = ~stl::uint64_t{0};
        EAGLE_UNROLL
        for (int width = 32; width > 0; width /= 2) {
            low ^= low << width;
            x = (x & low) << width | (x >> width & low);
        }
        return x;
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
