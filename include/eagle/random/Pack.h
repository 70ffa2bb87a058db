// Packs a Random beside its ensemble's other columns, so that each sample keeps its own stream.
#pragma once

#include <eagle/filtering/Pack.h>
#include <eagle/random/Random.h>
#include <eagle/random/detail/StreamMove.h>

namespace eagle::detail::inline EAGLE_ABI {

/// A template, so that only a file which packs a Random compiles its kernel.
template <class Move = StreamMove>
void submitStreamMove(Binder binder, const RandomColumn<double>& full, const RandomColumn<double>& packed, bool packs) {
    if (!packs) binder.use(packed.counters, false);
    binder.perSample(full.counters, !packs, 0);
    if (packs) {
        binder.use(packed.counters, true);
        binder.own("a Random's seed", Handles::buffer(full.seed), false);
        binder.own("a Random's seed", Handles::buffer(packed.seed), true);
    }
    const auto view = [](const Buffer& counters) {
        return ArrayView<Vec<std::uint64_t, 2>, true>{
            {}, static_cast<std::uint64_t*>(counters.memory.get()), counters.length};
    };
    const Move unbounded{
        {view(full.counters), view(packed.counters), packs, binder.faults(), binder.operation.name, {}},
        full.seed.data(),
        packed.seed.data()};

    binder.operation.onCpu = [unbounded](cpu::detail::Team& team, const Samples& samples) {
        constexpr std::size_t chunk = 8192;
        Move move = unbounded;
        move.columns.samples = samples;
        team.forEachChunk({0, move.start(true)}, chunk, [move](cpu::detail::Range range) {
            for (std::size_t k = range.begin; k < range.end; ++k) move(k);
        });
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [unbounded](const GpuCall& call) {
        Move move = unbounded;
        move.columns.samples = call.samples;
        Samples most = call.samples;
        most.length = std::min(most.length, move.columns.packed.length + 1);
        const Kernel kernel(move.columns.operation, reinterpret_cast<const void*>(&streamMoveKernel<Move>));
        kernel.launchEarly(kernel.covering(most), &move, call);
    };
#endif
    binder.submit();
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
