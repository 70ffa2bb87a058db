// Packs a Random beside its ensemble's other columns, so that each sample keeps its own stream.
#pragma once

#include <eagle/filtering/Pack.h>
#include <eagle/random/Random.h>
#include <eagle/random/detail/StreamMove.h>

namespace eagle::detail::inline EAGLE_ABI {

/// A template, so that only a file which packs a Random compiles its kernel.
template <class Move = StreamMove>
void submitStreamMove(Binder binder, const RandomColumn<double>& full, const RandomColumn<double>& packed, bool packs) {
    const auto columns = compaction::bindMove<Vec<std::uint64_t, 2>>(binder, full.counters, packed.counters, packs);
    if (packs) {
        bindSeed(binder, full, "a Random");
        binder.own("a Random's seed", Handles::buffer(packed.seed), true);
    }
    compaction::submitMove(binder, Move{columns, full.seed.data(), packed.seed.data()});
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::filtering::inline EAGLE_ABI {

/// As for an Array. `packed` also takes the seed of `from`, whatever its own was.
template <std::same_as<Random> Streams>
void pack(const Target& target, const Scanner& scanner, const Streams& from, const Streams& packed) {
    detail::submitStreamMove(detail::Binder("pack", target, only(scanner)), from.template as<double>(),
                             packed.template as<double>(), true);
}

/// The way back, to the Random that was packed. Without it, that one would repeat the packed samples' draws.
template <std::same_as<Random> Streams>
void scatter(const Target& target, const Scanner& scanner, const Streams& packed, const Streams& to) {
    detail::submitStreamMove(detail::Binder("scatter", target, only(scanner)), to.template as<double>(),
                             packed.template as<double>(), false);
}

}  // namespace eagle::filtering::inline EAGLE_ABI
