// The tree on a CPU. A tile stays in one thread's cache, and each height of it is one SIMD loop over pairs.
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

/// A scan keeps four times this many nodes on the stack, and those of doubles then fit in the first-level cache.
template <class Reducer> inline constexpr std::size_t cpuTile = sizeof(typename Reducer::State) <= 64 ? 1024 : 128;

/// Leaves with no list of samples to look up.
template <class Reducer> struct AdjacentLeaves {
    Leaves<Reducer> leaves;

    EAGLE_INLINE auto operator[](std::size_t k) const { return leaves.at(k); }
};

/// Calls `step(k)` for each k below `count`, in SIMD lanes if the compiler can.
template <class Step> EAGLE_FLATTEN void inLanes(std::size_t count, const Step step) {
    EAGLE_SIMD_LOOP
    for (std::size_t k = 0; k < count; ++k) step(k);
}

/// Writes the parents of `count` nodes, of which an odd last one is its own, and returns how many there are.
template <class Reducer, class Source, class State>
std::size_t pairUp(const Reducer& reducer, const Source& source, std::size_t first, std::size_t count, State* parents) {
    inLanes(count / 2,
            [=](std::size_t k) { parents[k] = reducer.combine(source[first + 2 * k], source[first + 2 * k + 1]); });
    if (count % 2 != 0) parents[count / 2] = source[first + count - 1];
    return (count + 1) / 2;
}

/// The node above `count` others, which are at most a tile.
template <class Reducer, class Source>
auto totalOf(const Reducer& reducer, const Source& source, std::size_t first, std::size_t count) {
    auto total = reducer.neutral;
    if constexpr (Reducer::anyOrder) {
        for (std::size_t k = first; k < first + count; ++k) total = reducer.combine(total, source[k]);
    } else if (count > 0) {
        typename Reducer::State room[cpuTile<Reducer>];
        auto* nodes = room;
        for (count = pairUp(reducer, source, first, count, nodes); count > 1;) {
            auto* below = std::exchange(nodes, nodes + count);
            count = pairUp(reducer, below, 0, count, nodes);
        }
        total = *nodes;
    }
    return total;
}

/// The same for neighbouring samples. Nodes that are structs do not vectorise, so those have overloads below.
template <class Reducer> auto totalOfAdjacent(const Leaves<Reducer>& leaves, std::size_t first, std::size_t count) {
    return totalOf(leaves.reducer, AdjacentLeaves<Reducer>{leaves}, first, count);
}

/// Finds the value, and then its place.
template <class T, bool Least>
Located<T> totalOfAdjacent(const Leaves<Locating<T, Least>>& leaves, std::size_t first, std::size_t count) {
    using Chooser = Choosing<T, Least>;
    if (count == 0) return leaves.reducer.neutral;
    const T best = totalOfAdjacent(Leaves<Chooser>{{leaves.reducer.neutral.value}, leaves.column, {}}, first, count);
    const T* values = leaves.column.data;
    const T* found = Chooser::isNan(best) ? std::find_if(values + first, values + first + count, Chooser::isNan)
                                          : std::find(values + first, values + first + count, best);
    return {*found, static_cast<std::uint64_t>(found - values)};
}

/// In a full tile, the nodes of one height all have one count, and their other two members go into an array each.
template <class T, class Real>
auto totalOfAdjacent(const Leaves<Spreading<T, Real>>& leaves, std::size_t first, std::size_t count) {
    using Reducer = Spreading<T, Real>;
    using State = typename Reducer::State;
    if (count < cpuTile<Reducer>) return totalOf(leaves.reducer, leaves, first, count);
    Real room[2][cpuTile<Reducer>];
    Real* means = room[0];
    Real* squares = room[1];
    const auto pairUpHalves = [&](auto node) {
        inLanes(count /= 2, [=](std::size_t k) {
            const State parent = Reducer::combineHalves(node(2 * k), node(2 * k + 1));
            means[k] = parent.mean;
            squares[k] = parent.squares;
        });
    };
    pairUpHalves([=](std::size_t k) { return leaves.at(first + k); });
    for (std::size_t each = 2; each < cpuTile<Reducer>; each *= 2) {
        pairUpHalves([each, m = std::exchange(means, means + count), s = std::exchange(squares, squares + count)](
                         std::size_t k) { return State{static_cast<Real>(each), m[k], s[k]}; });
    }
    return State{cpuTile<Reducer>, *means, *squares};
}

/// Given `prefixes[0]`, writes the prefix after each of `count` nodes. Those of the heights above go behind them. A
/// full tile's last prefix combines larger nodes than the tile, so it is handed down as `after`.
template <class Reducer, class State>
void prefixesOf(const Reducer& reducer, State* nodes, std::size_t count, State* prefixes, const State* after) {
    if (count == 1) {
        prefixes[1] = after != nullptr ? *after : reducer.combine(prefixes[0], nodes[0]);
    } else if (count > 1) {
        const std::size_t pairs = pairUp(reducer, nodes, 0, count - count % 2, nodes + count);
        State* above = prefixes + count + 1;
        above[0] = prefixes[0];
        prefixesOf(reducer, nodes + count, pairs, above, after);
        inLanes(pairs, [=](std::size_t k) {
            prefixes[2 * k] = above[k];
            prefixes[2 * k + 1] = reducer.combine(above[k], nodes[2 * k]);
        });
        prefixes[2 * pairs] = above[pairs];
        if (count % 2 != 0) prefixes[count] = reducer.combine(above[pairs], nodes[count - 1]);
    }
}

/// Calls `put(k, prefix)` for `count` nodes, with the prefix that ends before node k or with it.
template <class Reducer, class Source, class Put, class State>
void scanTile(const Reducer& reducer, const Source source, std::size_t first, std::size_t count, const Put put,
              bool exclusive, State before, const State* after) {
    if constexpr (Reducer::anyOrder) {
        for (std::size_t k = first; k < first + count; ++k) {
            const State prefix = reducer.combine(before, source[k]);
            put(k, exclusive ? before : prefix);
            before = prefix;
        }
    } else {
        constexpr std::size_t tile = cpuTile<Reducer>;
        State nodes[2 * tile];
        State prefixes[2 * tile + std::bit_width(tile)];
        inLanes(count, [=, to = nodes](std::size_t k) { to[k] = source[first + k]; });
        prefixes[0] = before;
        prefixesOf(reducer, nodes, count, prefixes, count == tile ? after : nullptr);
        inLanes(count, [=, from = prefixes + (exclusive ? 0 : 1)](std::size_t k) { put(first + k, from[k]); });
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree

#undef EAGLE_SIMD_LOOP
