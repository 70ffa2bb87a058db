// Reductions and scans on CPU threads. Both climb the levels of tiles, and a scan then comes down again.
#pragma once

#include <eagle/cpu/detail/Team.h>
#include <eagle/reduction/detail/Levels.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Calls `work(tile)` for each. Not a template: all reducers share one copy of the team's code.
inline void shareTiles(cpu::detail::Team& team, std::size_t tiles, std::size_t chunk, cpu::detail::Cost& cost,
                       const std::function<void(std::size_t)>& work) {
    team.forEachChunk(
        {0, tiles}, chunk,
        [&](cpu::detail::Range range) {
            for (std::size_t t = range.begin; t < range.end; ++t) work(t);
        },
        &cost);
}

template <class Reducer> class CpuPasses {
public:
    CpuPasses(cpu::detail::Team& team, const Leaves<Reducer>& leaves, const Levels<Reducer>& levels)
        : team_(team), leaves_(leaves), levels_(levels), samples_(leaves.samples.count()) {}

    auto root() const {
        climb();
        const Level<State> top = levels_[levels_.top()];
        return total(top, 0, top.width(samples_));
    }

    template <class Out> void scan(const Prefixes<Out>& out, bool exclusive) const {
        const auto write = [out, exclusive, reducer = leaves_.reducer](std::size_t sample, std::size_t k,
                                                                       const State& prefix) {
            out.column.store(onlySample(sample), out.narrow(reducer.finish(prefix, k + !exclusive), sample));
        };
        climb();
        for (int height = levels_.top(); height > 0; --height) {
            State* nodes = levels_[height].nodes;
            descend(levels_[height], nodes, [nodes](std::size_t k, const State& prefix) { nodes[k] = prefix; }, false);
        }
        if (const std::uint32_t* indices = leaves_.samples.indices) {
            descend(
                levels_[0], leaves_, [=](std::size_t k, const State& prefix) { write(indices[k], k, prefix); },
                exclusive);
        } else {
            descend(
                levels_[0], AdjacentLeaves<Reducer>{leaves_},
                [=](std::size_t k, const State& prefix) { write(k, k, prefix); }, exclusive);
        }
    }

private:
    using State = typename Reducer::State;
    static constexpr std::size_t tile = cpuTile<Reducer>;

    State total(const Level<State>& level, std::size_t first, std::size_t count) const {
        if (level.nodes != nullptr) return totalOf(leaves_.reducer, level.nodes, first, count);
        if (leaves_.samples.indices != nullptr) return totalOf(leaves_.reducer, leaves_, first, count);
        return totalOfAdjacent(leaves_, first, count);
    }

    /// Fills each level above the samples with its nodes.
    void climb() const {
        for (int height = 0; height < levels_.top(); ++height) {
            const Level<State> level = levels_[height];
            forEachTile(level,
                        [&](std::size_t t, std::size_t count) { level.parents[t] = total(level, t * tile, count); });
        }
    }

    /// By now the level above holds, for each of its nodes, the prefix that ends with it.
    template <class Source, class Put>
    void descend(const Level<State>& level, const Source& source, const Put& put, bool exclusive) const {
        forEachTile(level, [&](std::size_t t, std::size_t count) {
            const State* after = level.parents != nullptr ? level.parents + t : nullptr;
            scanTile(leaves_.reducer, source, t * tile, count, put, exclusive,
                     t > 0 ? after[-1] : leaves_.reducer.neutral, after);
        });
    }

    void forEachTile(const Level<State>& level, const auto& work) const {
        constexpr std::size_t nodesAtOnce = 32'768;  // some microseconds of work, to be worth waking a thread
        const std::size_t width = level.width(samples_);
        const auto one = [&](std::size_t t) { work(t, std::min(tile, width - t * tile)); };
        shareTiles(team_, levels_.tilesIn(width), nodesAtOnce / tile, cpu::detail::costOf<decltype(one)>(),
                   std::ref(one));  // a reference allocates nothing
    }

    cpu::detail::Team& team_;
    Leaves<Reducer> leaves_;
    const Levels<Reducer>& levels_;
    std::size_t samples_;
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
