// The tree on a GPU: a thread holds a run of nodes, a warp 32 runs, and a block a tile.
#pragma once

#include <eagle/reduction/detail/GpuTile.h>
#include <eagle/run/detail/GpuBlock.h>
#include <eagle/run/detail/KernelOrder.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// The value of the lane that is `distance` below this one.
template <class T> __device__ T fromLaneBelow(T value, unsigned distance) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    EAGLE_UNROLL
    for (unsigned& word : words) word = __shfl_up_sync(wholeWarp, word, distance);
    memcpy(&value, words, sizeof(T));
    return value;
}

/// NodeRun::rise, with one node in each of the first `Lanes` lanes.
template <unsigned Lanes, class Reducer, class State> __device__ State riseInWarp(const Reducer& reducer, State node) {
    EAGLE_UNROLL
    for (unsigned half = 1; half < Lanes; half *= 2) {
        const State left = fromLaneBelow(node, half);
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
        const State left = fromLaneBelow(node, half);
        if (end % (2 * half) == half) node = reducer.combine(end == half ? before : left, node);
    }
    const State left = fromLaneBelow(node, 1);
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
template <class Reducer> struct TileThread {
    using State = typename Reducer::State;
    static constexpr int length = (gpuRun<Reducer>);
    static constexpr unsigned warps = tileThreads / lanesPerWarp;

    stl::size_t first;
    stl::size_t count;  // of the nodes from `first` to the level's end
    NodeRun<Reducer, length> run;
    State inWarp;
    State inBlock;  // only in the first warp; its lane `warps - 1` has the tile's total

    /// The whole block calls this together.
    __device__ void rise(const Leaves<Reducer>& leaves, const Level<State>& level, stl::size_t tile,
                         stl::size_t width) {
        using Whole = WholeRun<typename Reducer::Value, length>;
        const Reducer& reducer = leaves.reducer;
        first = (tile * tileThreads + threadIdx.x) * length;
        count = first < width ? width - first : 0;
        if (level.nodes == nullptr && isWhole(leaves.samples) && Whole::fits(leaves.column.data)) {
            const Whole whole = *reinterpret_cast<const Whole*>(leaves.column.data + first);
            EAGLE_UNROLL
            for (int k = 0; k < length; ++k) run.node[k] = reducer.lift(whole.value[k], first + k);
            inWarp = run.rise(reducer);
        } else {
            if (level.nodes == nullptr) {
                run.load(reducer, leaves, first, count);
            } else {
                run.load(reducer, level.nodes, first, count);
            }
            inWarp = run.rise(reducer);
        }

        inWarp = riseInWarp<lanesPerWarp>(reducer, inWarp);
        if (threadIdx.x % lanesPerWarp == lanesPerWarp - 1) exchange()[threadIdx.x / lanesPerWarp] = inWarp;
        __syncthreads();
        if (threadIdx.x < lanesPerWarp) inBlock = riseInWarp<warps>(reducer, exchange()[threadIdx.x % warps]);
    }

    /// Leaves the prefixes in the run, and the one before it in `before`. Only the first warp's arguments are read.
    __device__ void fall(const Reducer& reducer, State& before, State after) {
        State* ends = exchange() + warps;
        if (threadIdx.x < lanesPerWarp) {
            if (threadIdx.x == 0) ends[0] = before;
            fallInWarp<warps>(reducer, inBlock, before, after);
            if (threadIdx.x < warps) ends[threadIdx.x + 1] = after;
        }
        __syncthreads();
        before = ends[threadIdx.x / lanesPerWarp];
        after = ends[threadIdx.x / lanesPerWarp + 1];
        fallInWarp<lanesPerWarp>(reducer, inWarp, before, after);
        run.fall(reducer, before, after);
    }

    __device__ bool isWhole(const Samples& samples) const { return count >= length && samples.indices == nullptr; }

    /// Each warp's total, and then the prefixes at the warps' ends. Bytes, since a State may have a constructor.
    __device__ static State* exchange() {
        __shared__ alignas(State) unsigned char bytes[(2 * warps + 1) * sizeof(State)];
        return reinterpret_cast<State*>(bytes);
    }
};

/// Makes each tile of a level into its parent, or the top one into the result.
template <class Reducer>
__global__ void __launch_bounds__(tileThreads) riseKernel(const __grid_constant__ RiseArguments<Reducer> arguments) {
    const auto& [leaves, level, result] = arguments;
    awaitEarlierKernel();
    const stl::size_t samples = leaves.samples.count();
    const stl::size_t width = level.width(samples);
    for (stl::size_t tile = blockIdx.x; tile == 0 || tile * gpuTile<Reducer> < width; tile += gridDim.x) {
        TileThread<Reducer> thread;
        thread.rise(leaves, level, tile, width);
        if (threadIdx.x == thread.warps - 1) {
            if (level.parents != nullptr) {
                level.parents[tile] = thread.inBlock;
            } else {
                *result = leaves.reducer.finish(thread.inBlock, samples);
            }
        }
        __syncthreads();
    }
}

/// Turns a level's nodes into the prefixes that end with them, once its parents have been.
template <class Reducer, class Out>
__global__ void __launch_bounds__(tileThreads)
    fallKernel(const __grid_constant__ FallArguments<Reducer, Out> arguments) {
    const auto& [leaves, level, out, exclusive] = arguments;
    awaitEarlierKernel();
    const Reducer& reducer = leaves.reducer;
    constexpr int length = (gpuRun<Reducer>);
    const stl::size_t width = level.width(leaves.samples.count());
    for (stl::size_t tile = blockIdx.x; tile * gpuTile<Reducer> < width; tile += gridDim.x) {
        auto before = tile > 0 ? level.parents[tile - 1] : reducer.neutral;
        const auto after = level.parents != nullptr ? level.parents[tile] : reducer.neutral;
        TileThread<Reducer> thread;
        thread.rise(leaves, level, tile, width);
        thread.fall(reducer, before, level.parents != nullptr ? after : thread.inBlock);

        if (level.nodes != nullptr) {
            EAGLE_UNROLL
            for (unsigned k = 0; k < length; ++k) {
                if (k < thread.count) level.nodes[thread.first + k] = thread.run.node[k];
            }
            continue;
        }
        if (exclusive) thread.run.exclude(before);
        const auto prefix = [&](unsigned k, stl::size_t sample) {
            return arguments.out.narrow(reducer.finish(thread.run.node[k], thread.first + k + !arguments.exclusive),
                                        sample);
        };
        using Whole = WholeRun<Out, length>;
        if (thread.isWhole(leaves.samples) && Whole::fits(out.column.data)) {
            Whole whole;
            EAGLE_UNROLL
            for (unsigned k = 0; k < length; ++k) whole.value[k] = prefix(k, thread.first + k);
            *reinterpret_cast<Whole*>(out.column.data + thread.first) = whole;
        } else {
            EAGLE_UNROLL
            for (unsigned k = 0; k < length; ++k) {
                if (k >= thread.count) break;
                const stl::size_t sample = leaves.samples[thread.first + k];
                out.column.store(onlySample(sample), prefix(k, sample));
            }
        }
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree
