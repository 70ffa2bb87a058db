// forEach on one CPU thread: a loop over packets.
#pragma once

#include <eagle/cpu/detail/Range.h>
#include <eagle/data/detail/Samples.h>
#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

/// Fills a packet from the covered samples in `range`, as far as they go. Spare lanes copy the first.
template <int W, class Job>
[[gnu::noinline]] void gatherLanes(const Job& job, const Samples& samples, cpu::detail::Range range,
                                   typename Job::template State<W>& state) {
    EAGLE_ROLLED
    for (int lane = 0; lane < W; ++lane) {
        const bool spare = range.begin + lane >= range.end;
        auto sample = job.loadInto(lane, samples[range.begin + (spare ? 0 : lane)]);
        if (spare) Job::markSpare(sample);
        Job::template setLane<W>(state, lane, sample);
    }
}

template <int W, class Job>
[[gnu::noinline]] void scatterLanes(const Job& job, const Samples& samples, cpu::detail::Range range,
                                    const typename Job::template State<W>& state) {
    const auto lanes = range.size() < W ? static_cast<int>(range.size()) : W;
    EAGLE_ROLLED
    for (int lane = 0; lane < lanes; ++lane) {
        job.store(onlySample(samples[range.begin + lane]), Job::template getLane<W>(state, lane));
    }
}

/// Runs the covered samples in `range`. This is the body's only call site: a second compiled copy might round
/// differently. Neighbouring samples move as whole packets, and the rest lane by lane.
template <class Job>
[[gnu::noinline]] EAGLE_FLATTEN void forEachIn(const Job& original, const Samples& samples, cpu::detail::Range range) {
    using cpu::detail::opaque;
    constexpr int W = Job::cpuWidth();
    using State = typename Job::template State<W>;
    const InRegisters<Job> job = original;
    if constexpr (W == 1) {
        const std::uint32_t* const indices = samples.indices;
        EAGLE_ROLLED
        for (std::size_t k = range.begin; k < range.end; ++k) {
            const auto sample = onlySample(opaque(indices) != nullptr ? indices[k] : k);
            State state = job.load(sample);
            job.template call<1>(state);
            job.store(sample, state);
        }
    } else {
        const std::size_t wholeEnd = samples.indices != nullptr ? 0 : range.end - range.size() % W;
        State lanes{};  // apart from `state`, which would otherwise have to live in memory
        EAGLE_ROLLED
        for (std::size_t first = range.begin; first < range.end; first += W) {
            const PacketIndex<W> packet(first, aether::detail::allLanes<W>);
            State state;
            if (first < opaque(wholeEnd)) [[likely]] {
                state = job.load(packet);
            } else {
                gatherLanes<W>(original, samples, {first, range.end}, lanes);
                state = lanes;
            }
            job.template call<W>(state);
            if (first < opaque(wholeEnd)) [[likely]] {
                job.store(packet, state);
            } else {
                lanes = state;
                scatterLanes<W>(original, samples, {first, range.end}, lanes);
            }
        }
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI
