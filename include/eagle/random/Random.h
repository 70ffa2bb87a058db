// Columns that give each sample its own stream of random numbers.
#pragma once

#include <eagle/random/detail/Streams.h>

namespace eagle {
namespace detail {

template <Generator G> class PseudoRandom : public RandomColumn<double, G> {
public:
    /// The samples have the indices from `firstSample` on, which lets an ensemble be run in parts.
    PseudoRandom(const Device& device, std::size_t size, std::uint64_t seed, std::uint64_t stream = 0,
                 std::uint64_t firstSample = 0)
        : RandomColumn<double, G>(Streams(G, device, size, {{seed, stream}, firstSample})) {}

    /// For the library's own use, with streams of the same generator.
    explicit PseudoRandom(const Streams& streams) : RandomColumn<double, G>(streams) {}
};

}  // namespace detail

/// `Random(device, size, seed, stream = 0, firstSample = 0)` gives each sample a stream of Philox, in 16 bytes. It is a
/// cheap shared handle with `size()` and `device()`. `reseed(seed[, stream[, firstSample]])` starts it afresh, and
/// `as<float>()` is the same column with variates of that type. Throws if the samples' indices would pass 2^64.
class Random : public detail::PseudoRandom<Generator::Philox> {
public:
    using PseudoRandom::PseudoRandom;
};

/// A faster generator with the same calls, in 32 bytes a sample.
class XoshiroRandom : public detail::PseudoRandom<Generator::Xoshiro> {
public:
    using PseudoRandom::PseudoRandom;
};

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <class Column>
concept StreamsHandle = std::derived_from<Column, Streams>;

template <class T, Generator G> RandomView<T, G> viewOfStreams(Binder& binder, const RandomColumn<T, G>& column) {
    const auto [seed, first, second, table] = bindStreams(binder, column);
    return randomView<T, G>(seed, first, second, table);
}

template <StreamsHandle Column> auto viewOf(Binder& binder, const Column& column) {
    return viewOfStreams(binder, column);
}

}  // namespace eagle::detail::inline EAGLE_ABI
