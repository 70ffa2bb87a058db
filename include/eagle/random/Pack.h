// Packs a Random beside its ensemble's other columns, so that each sample keeps its own stream.
#pragma once

#include <eagle/filtering/Pack.h>
#include <eagle/random/Random.h>
#include <eagle/random/detail/StreamMove.h>

namespace eagle::detail::inline EAGLE_ABI {

template <Generator G>
void submitStreamMove(Binder binder, const StreamsColumn& full, const StreamsColumn& packed, bool packs) {
    const auto columns = compaction::bindMove<typename Source<G, 1>::State>(binder, full.states, packed.states, packs);
    if (packs) {
        bindSeed(binder, full, "a Random");
        binder.own("a Random's seed", Handles::buffer(packed.seed), true);
    }
    compaction::submitMove(binder, StreamMove<G>{columns, full.seed.data(), packed.seed.data()});
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::filtering::inline EAGLE_ABI {

/// As for an Array. `packed` also takes the seed of `from`, whatever its own was.
template <detail::StreamsHandle Streams>
void pack(const Target& target, const Scanner& scanner, const Streams& from, const Streams& packed) {
    using detail::Handles;
    detail::submitStreamMove<Streams::generator>(detail::Binder("pack", target, only(scanner)), Handles::column(from),
                                                 Handles::column(packed), true);
}

/// The way back, to the Random that was packed. Without it, that one would repeat the packed samples' draws.
template <detail::StreamsHandle Streams>
void scatter(const Target& target, const Scanner& scanner, const Streams& packed, const Streams& to) {
    using detail::Handles;
    detail::submitStreamMove<Streams::generator>(detail::Binder("scatter", target, only(scanner)), Handles::column(to),
                                                 Handles::column(packed), false);
}

}  // namespace eagle::filtering::inline EAGLE_ABI
