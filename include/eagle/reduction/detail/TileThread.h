// The tree on a GPU: a thread holds a run of nodes, a warp 32 runs, and a block a tile.
#pragma once

#include <eagle/reduction/detail/GpuTile.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// N neighbouring nodes in one thread's registers.
template <class Reducer, int N> struct NodeRun {
    using State = typename Reducer::State;
    State node[N];

    /// Reads from `first` on, and pads what lies beyond the `count` nodes that are left.
    template <class Source>
    EAGLE_INLINE void load(const Reducer& reducer, const Source& source, stl::size_t first, stl::size_t count) {
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) node[k] = static_cast<stl::size_t>(k) < count ? source[first + k] : reducer.neutral;
    }

    /// Leaves in each place the largest block that ends there, and returns the whole run's.
    template <int Half = 1> EAGLE_INLINE State rise(const Reducer& reducer) {
        if constexpr (Half < N) {
            EAGLE_UNROLL
            for (int k = 2 * Half - 1; k < N; k += 2 * Half) node[k] = reducer.combine(node[k - Half], node[k]);
            return rise<2 * Half>(reducer);
        } else {
            return node[N - 1];
        }
    }

    /// After `rise`, leaves in each place the prefix that ends there, given those at the run's two ends.
    template <int Half = N / 2>
    EAGLE_INLINE void fall(const Reducer& reducer, const State& before, const State& after) {
        node[N - 1] = after;
        if constexpr (Half > 0) {
            node[Half - 1] = reducer.combine(before, node[Half - 1]);
            EAGLE_UNROLL
            for (int k = 3 * Half - 1; k < N; k += 2 * Half) node[k] = reducer.combine(node[k - Half], node[k]);
            fall<Half / 2>(reducer, before, after);
        }
    }

    /// After `fall`, makes each prefix end just before its place.
    EAGLE_INLINE void exclude(const State& before) {
        EAGLE_UNROLL
        for (int k = N - 1; k > 0; --k) node[k] = node[k - 1];
        node[0] = before;
    }
};

/// The value that another lane has. Lanes count modulo 32.
template <class T> __device__ T inLane(T value, unsigned lane) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    EAGLE_UNROLL
    for (unsigned& word : words) word = __shfl_sync(wholeWarp, word, lane);
    memcpy(&value, words, sizeof(T));
    return value;
}

/// Shared memory, one array for each type and length. Bytes, since a T may have a constructor.
template <class T, int N> __device__ T* sharedArray() {
    alignas(T) __shared__ unsigned char bytes[N * sizeof(T)];
    return reinterpret_cast<T*>(bytes);
}

/// NodeRun::rise, with one node in each of the first `Lanes` lanes.
template <unsigned Lanes, class Reducer, class State> __device__ State riseInWarp(const Reducer& reducer, State node) {
    EAGLE_UNROLL
    for (unsigned half = 1; half < Lanes; half *= 2) {
        const State left = inLane(node, threadIdx.x - half);
        if ((threadIdx.x + 1) % (2 * half) == 0) node = reducer.combine(left, node);
    }
    return node;
}

/// NodeRun::fall in the same way. It narrows the prefixes at the warp's two ends to those at each lane's.
template <unsigned Lanes, class Reducer, class State>
__device__ void fallInWarp(const Reducer& reducer, State node, State& before, State& after) {
    const unsigned end = threadIdx.x % Lanes + 1;
    if (end == Lanes) node = after;
    EAGLE_UNROLL
    for (unsigned half = Lanes / 2; half > 0; half /= 2) {
        const State left = inLane(node, threadIdx.x - half);
        if (end % (2 * half) == half) node = reducer.combine(end == half ? before : left, node);
    }
    const State left = inLane(node, threadIdx.x - 1);
    if (end > 1) before = left;
    after = node;
}

/// A run as it lies in memory, aligned for the widest loads and stores.
template <class T, int N> struct alignas(16) WholeRun {
    T value[N];

    __device__ static bool fits(const void* address) {
        return !aether::detail::isVec<T> && sizeof(WholeRun) == N * sizeof(T) &&
               reinterpret_cast<stl::uintptr_t>(address) % alignof(WholeRun) == 0;
    }
};

/// One thread's part in a tile.
template <class Reducer, int Length> struct TileThread {
    using State = typename Reducer::State;

    stl::size_t first;
    stl::size_t count;  // of the nodes from `first` to the level's end
    NodeRun<Reducer, Length> run;
    State inWarp;
    State inBlock;  // only in the first warp; its lane `tileWarps - 1` has the tile's total

    /// The whole block calls this together. The tile is of the samples if `nodes` is null.
    __device__ void rise(const Leaves<Reducer>& leaves, const State* nodes, stl::size_t tile, stl::size_t width) {
        using Whole = WholeRun<typename Reducer::Value, Length>;
        const Reducer& reducer = leaves.reducer;
        first = (tile * tileThreads + threadIdx.x) * Length;
        count = first < width ? width - first : 0;
        if (nodes == nullptr && isWhole(leaves.samples) && Whole::fits(leaves.column.data)) {
            const Whole whole = *reinterpret_cast<const Whole*>(leaves.column.data + first);
            EAGLE_UNROLL
            for (int k = 0; k < Length; ++k) run.node[k] = reducer.lift(whole.value[k], first + k);
            inWarp = run.rise(reducer);
        } else {
            if (nodes == nullptr) {
                run.load(reducer, leaves, first, count);
            } else {
                run.load(reducer, nodes, first, count);
            }
            inWarp = run.rise(reducer);
        }

        inWarp = riseInWarp<lanesPerWarp>(reducer, inWarp);
        if (threadIdx.x % lanesPerWarp == lanesPerWarp - 1) exchange()[threadIdx.x / lanesPerWarp] = inWarp;
        __syncthreads();
        if (threadIdx.x < lanesPerWarp) inBlock = riseInWarp<tileWarps>(reducer, exchange()[threadIdx.x % tileWarps]);
    }

    /// Leaves the prefixes in the run, and the one before it in `before`. Only the first warp's arguments are read.
    __device__ void fall(const Reducer& reducer, State& before, State after) {
        State* ends = exchange() + tileWarps;
        if (threadIdx.x < lanesPerWarp) {
            if (threadIdx.x == 0) ends[0] = before;
            fallInWarp<tileWarps>(reducer, inBlock, before, after);
            if (threadIdx.x < tileWarps) ends[threadIdx.x + 1] = after;
        }
        __syncthreads();
        before = ends[threadIdx.x / lanesPerWarp];
        after = ends[threadIdx.x / lanesPerWarp + 1];
        fallInWarp<lanesPerWarp>(reducer, inWarp, before, after);
        run.fall(reducer, before, after);
    }

    __device__ bool isWhole(const Samples& samples) const { return count >= Length && samples.indices == nullptr; }

    /// Each warp's total, and then the prefixes at the warps' ends.
    __device__ static State* exchange() { return sharedArray<State, 2 * tileWarps + 1>(); }
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
