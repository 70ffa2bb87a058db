// The tree on a CPU: a tile stays in one thread's cache, and each SIMD lane climbs a run of it.
#pragma once

#include <eagle/reduction/detail/Reducers.h>
#include <eagle/reduction/detail/Tree.h>

#include <algorithm>

// g++ vectorises these loops at -O2 only when told to. clang does so anyway, and warns where it is told and cannot.
#ifdef __clang__
#define EAGLE_SIMD_LOOP
#else
#define EAGLE_SIMD_LOOP _Pragma("omp simd")
#endif

namespace eagle::detail::inline EAGLE_ABI::tree {

inline constexpr std::size_t cpuRun = 8;
inline constexpr std::size_t cpuTile = cpuRun * cpuRun * cpuRun * cpuRun;

/// Room for the nodes above a tile's own, with one more at each height.
template <class Reducer> using TileNodes = typename Reducer::State[cpuTile / (cpuRun - 1) + cpuRun];

/// Leaves with no list of samples to look up.
template <class Reducer> struct AdjacentLeaves {
    Leaves<Reducer> leaves;

    EAGLE_INLINE auto operator[](std::size_t k) const { return leaves.at(k); }
};

/// Calls `visit(offset, length, run)` for each run of `count` nodes, the last one padded. The calls may overlap.
template <class Reducer, class Source, class Visit>
EAGLE_FLATTEN void forEachRun(const Reducer reducer, const Source source, std::size_t first, std::size_t count,
                              const Visit visit) {
    const auto one = [&](std::size_t r, std::size_t length) {
        NodeRun<Reducer, cpuRun> run;
        run.load(reducer, source, first + r * cpuRun, length);
        visit(r * cpuRun, length, run);
    };
    const std::size_t whole = count / cpuRun;
    EAGLE_SIMD_LOOP
    for (std::size_t r = 0; r < whole; ++r) one(r, cpuRun);
    if (count % cpuRun != 0) one(whole, count % cpuRun);
}

/// Writes the total of each run, and returns how many there are.
template <class Reducer, class Source, class State>
std::size_t totalEachRun(const Reducer& reducer, const Source& source, std::size_t first, std::size_t count,
                         State* totals) {
    forEachRun(reducer, source, first, count,
               [reducer, totals](std::size_t k, std::size_t, auto& run) { totals[k / cpuRun] = run.rise(reducer); });
    return (count + cpuRun - 1) / cpuRun;
}

/// The node above `count` others, which are at most a tile.
template <class Reducer, class Source>
auto riseInTile(const Reducer& reducer, const Source& source, std::size_t first, std::size_t count) {
    auto total = reducer.neutral;
    if constexpr (Reducer::anyOrder) {
        for (std::size_t k = first; k < first + count; ++k) total = reducer.combine(total, source[k]);
    } else if (count > 0) {
        TileNodes<Reducer> room;
        auto* nodes = room;
        for (count = totalEachRun(reducer, source, first, count, nodes); count > 1;) {
            auto* below = std::exchange(nodes, nodes + count);
            count = totalEachRun(reducer, below, 0, count, nodes);
        }
        total = *nodes;
    }
    return total;
}

/// Pairs of a value and an index do not vectorise, so this finds the value and then its place.
template <class T, bool Least>
Located<T> riseInTile(const Locating<T, Least>& reducer, const AdjacentLeaves<Locating<T, Least>>& source,
                      std::size_t first, std::size_t count) {
    using Chooser = Choosing<T, Least>;
    if (count == 0) return reducer.neutral;
    const Chooser chooser{reducer.neutral.value};
    const T best = riseInTile(chooser, AdjacentLeaves<Chooser>{{chooser, source.leaves.column, {}}}, first, count);
    const T* values = source.leaves.column.data + first;
    int place = cpuTile;
    for (int k = 0; k < static_cast<int>(count); ++k) {
        place = std::min<int>(place, Chooser::beats(best, values[k]) ? cpuTile : k);
    }
    return {values[place], first + place};
}

/// Where prefixes go when they replace the nodes that they end with.
template <class State> struct InPlace {
    static constexpr bool exclusive = false;
    State* nodes;

    void operator()(std::size_t k, const State& prefix) const { nodes[k] = prefix; }
};

/// Calls `put(k, prefix)` for `count` nodes of a block that has room for `capacity`. `after` is null at the top.
template <class Reducer, class Source, class Put, class State>
// NOLINTNEXTLINE(misc-no-recursion): as deep as a tile has heights of runs
void fallInTile(const Reducer& reducer, const Source& source, std::size_t first, std::size_t count, const Put& put,
                State before, const State* after, State* ends, std::size_t capacity = cpuTile) {
    if constexpr (Reducer::anyOrder) {
        for (std::size_t k = first; k < first + count; ++k) {
            const State prefix = reducer.combine(before, source[k]);
            put(k, Put::exclusive ? before : prefix);
            before = prefix;
        }
    } else {
        ends[0] = before;
        State* totals = ends + 1;
        const std::size_t runs = totalEachRun(reducer, source, first, count, totals);
        if (capacity > cpuRun) {
            fallInTile(reducer, totals, 0, runs, InPlace<State>{totals}, before, after, totals + runs,
                       capacity / cpuRun);
        } else if (after != nullptr) {
            totals[0] = *after;
        }
        forEachRun(reducer, source, first, count, [=](std::size_t k, std::size_t length, auto& run) {
            run.rise(reducer);
            run.fall(reducer, ends[k / cpuRun], ends[k / cpuRun + 1]);
            if constexpr (Put::exclusive) run.exclude(ends[k / cpuRun]);
            EAGLE_UNROLL
            for (std::size_t j = 0; j < length; ++j) put(first + k + j, run.node[j]);
        });
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree

#undef EAGLE_SIMD_LOOP
