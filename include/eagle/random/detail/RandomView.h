// A Random, a XoshiroRandom or a Sobol column as a kernel holds it. Memory that is all zeros is each one's start.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/random/RandomStream.h>

namespace eagle::detail {

/// What all samples of a Random share. It lies in the device's memory, where recorded work finds a new seed.
struct RandomSeed {
    PhiloxKey key;
    stl::uint64_t firstSample;
};

}  // namespace eagle::detail

namespace eagle::detail::inline EAGLE_ABI {

/// A sample's state is its Philox counter: the number of its draws, and its index in the whole ensemble.
template <class T, Generator G = Generator::Philox> struct RandomView {
    using Element = T;
    template <int W> using State = typename Source<G, W>::State;
    static constexpr Generator generator = G;
    static constexpr bool writable = true;

    const RandomSeed* seed;
    stl::uint64_t* draws;
    stl::uint64_t* shifts;  // how far packing has moved each stream from its own place
    stl::size_t length;

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        using aether::detail::loadPacket;
        return {loadPacket(draws, packet), IndexView{{}, seed->firstSample}.load(packet) + loadPacket(shifts, packet)};
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W> packet, const State<W>& state) const {
        aether::detail::storePacket(draws, packet, state[0]);
    }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const RandomStream<T, W> argument(State<W>& state) const {
        return {state, seed->key};
    }
};

template <class T> struct RandomView<T, Generator::Sobol> : RandomView<T> {
    static constexpr Generator generator = Generator::Sobol;

    SobolTable table;

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const SobolStream<T, W> argument(Vec<Word<W>, 2>& state) const {
        return SobolStream<T, W>({&state, &this->seed->key, &table});
    }
};

/// A state whose last three words are zero has yet to be seeded. Its first word then says which of the sample's Philox
/// blocks does that, counted from the last, where no Random ever gets.
template <class T> struct RandomView<T, Generator::Xoshiro> : ArrayView<Vec<stl::uint64_t, 4>, true> {
    using Element = T;
    static constexpr Generator generator = Generator::Xoshiro;

    const RandomSeed* seed;

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        const State<W> stored = ArrayView::load(packet);
        const auto fresh = (stored[1] | stored[2] | stored[3]) == 0;
        if (!aether::any(fresh)) return stored;
        const Word<W> index = IndexView{{}, seed->firstSample}.load(packet);
        const auto block = philox(Vec<Word<W>, 2>{~stored[0], index}, seed->key);
        return aether::select(fresh, State<W>{block[0], block[1], splitMix(block[0]), splitMix(block[1])}, stored);
    }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const XoshiroStream<T, W> argument(State<W>& state) const {
        return {state, seed->key};
    }

    /// The first output of Steele, Lea and Flood's SplitMix64 from this seed.
    template <class Bits> EAGLE_INLINE static Bits splitMix(Bits x) {
        x += 0x9E3779B97F4A7C15;
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
        x = (x ^ x >> 27) * 0x94D049BB133111EB;
        return x ^ x >> 31;
    }
};

/// `second` is where the second word of the samples' states starts.
template <class T, Generator G>
EAGLE_INLINE RandomView<T, G> randomView(const RandomSeed* seed, stl::uint64_t* first, stl::uint64_t* second,
                                         [[maybe_unused]] const SobolTable& table = {}) {
    const auto length = static_cast<stl::size_t>(second - first);
    if constexpr (G == Generator::Xoshiro) {
        return {{{}, first, length}, seed};
    } else if constexpr (G == Generator::Sobol) {
        return {{seed, first, second, length}, table};
    } else {
        return {seed, first, second, length};
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI
