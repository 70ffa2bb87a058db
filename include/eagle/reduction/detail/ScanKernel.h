// A scan on a GPU, in one pass. A block has one tile, and reads from a LookBack the nodes of the tree that lie before
// it.
#pragma once

#include <eagle/filtering/detail/LookBack.h>
#include <eagle/reduction/detail/TileThread.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// The nodes that the binary digits of this tile's index stand for, and then those of the next tile's.
template <class State> __device__ State* digitNodes(unsigned next) { return sharedArray<State, 64>() + 32 * next; }

/// Each warp waits for the nodes of one tier that end with this tile or before, and fills in its digits of
/// `digitNodes`. A tile that completes a node of the tier above posts it at once, so no chain of waits is longer than
/// the number of tiers. `total` is the tile's, in the first warp.
template <class Reducer, class State>
__device__ void findPrefix(const Reducer& reducer, const LookBack<State>& lookBack, const State& total) {
    const unsigned tier = threadIdx.x / lanesPerWarp;
    const unsigned lane = threadIdx.x % lanesPerWarp;
    const unsigned shift = digitBits * tier;
    const unsigned complete = tier < tiers ? (blockIdx.x + 1) >> shift : 0;
    if (complete == 0) return;

    const unsigned slot = (blockIdx.x >> shift) / lanesPerWarp * lanesPerWarp + lane;
    State node = reducer.neutral;
    if (tier == 0 && slot == blockIdx.x) lookBack.post(slot, node = total);
    __syncwarp();
    if (slot < (tier == 0 ? blockIdx.x : complete)) node = lookBack.await(slotsBelow(tier, gridDim.x) + slot);
    node = riseInWarp<lanesPerWarp>(reducer, node);

    if (lane == lanesPerWarp - 1) {
        if (slot < complete) lookBack.post(slotsBelow(tier + 1, gridDim.x) + slot / lanesPerWarp, node);
        return;
    }
    const unsigned digit = __ffs(lane + 1) - 1;
    for (unsigned next = 0; next < 2; ++next) {
        if ((blockIdx.x + next) >> shift >> digit == (slot + 1) >> digit) digitNodes<State>(next)[shift + digit] = node;
    }
}

/// The prefix of the tiles before this one, or before the next.
template <class Reducer> __device__ auto prefixOfTiles(const Reducer& reducer, unsigned next) {
    auto prefix = reducer.neutral;
    for (unsigned left = blockIdx.x + next; left != 0;) {
        const unsigned digit = 31 - __clz(left);
        prefix = reducer.combine(prefix, digitNodes<typename Reducer::State>(next)[digit]);
        left ^= 1U << digit;
    }
    return prefix;
}

/// Blocks spend much of their time waiting for each other. This keeps the memory busy meanwhile, which on an H100
/// is worth 8% from 1 to 4 MB ahead.
template <class Reducer> __device__ void prefetchLaterTile(const Leaves<Reducer>& leaves, stl::size_t samples) {
    constexpr stl::size_t bytesAhead = 2 << 20;
    const stl::size_t later = (stl::size_t{blockIdx.x} * tileThreads + threadIdx.x) * gpuScanRun<Reducer> +
                              bytesAhead / sizeof(*leaves.column.data);
    if (later < samples && leaves.samples.indices == nullptr) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(leaves.column.data + later));
    }
}

/// Stores each lane's run at `to`, by way of shared memory, so that the warp's stores are side by side.
template <class Whole> __device__ void storeAsWarp(Whole* to, const Whole& whole) {
    constexpr unsigned parts = sizeof(Whole) / sizeof(uint4);
    const unsigned lane = threadIdx.x % lanesPerWarp;
    uint4* staged = sharedArray<uint4, tileThreads * parts>() + (threadIdx.x - lane) * parts;
    const auto at = [staged](unsigned k) { return staged + (k ^ (k / 8 % 8)); };  // spreads both ways over all banks
    uint4 own[parts];
    memcpy(own, &whole, sizeof(Whole));
    EAGLE_UNROLL
    for (unsigned k = 0; k < parts; ++k) *at(lane * parts + k) = own[k];
    __syncwarp();
    EAGLE_UNROLL
    for (unsigned k = 0; k < parts; ++k) {
        reinterpret_cast<uint4*>(to - lane)[k * lanesPerWarp + lane] = *at(k * lanesPerWarp + lane);
    }
}

template <class Reducer, class Out>
__global__ void __launch_bounds__(tileThreads)
    scanKernel(const __grid_constant__ ScanArguments<Reducer, Out> arguments) {
    using State = typename Reducer::State;
    constexpr int length = (gpuScanRun<Reducer>);
    const Leaves<Reducer>& leaves = arguments.leaves;
    const Prefixes<Out>& out = arguments.out;
    const Reducer& reducer = leaves.reducer;
    const stl::size_t samples = leaves.samples.count();
    if (blockIdx.x * gpuScanTile<Reducer> >= samples) return;

    prefetchLaterTile(leaves, samples);
    const LookBack<State> lookBack(arguments.lookBack);
    TileThread<Reducer, length> thread;
    thread.rise(leaves, nullptr, blockIdx.x, samples);
    findPrefix(reducer, lookBack, threadIdx.x < lanesPerWarp ? inLane(thread.inBlock, tileWarps - 1) : reducer.neutral);
    __syncthreads();
    // A Launcher may replay the kernel on a grid that ends before the samples do.
    const bool isLast = blockIdx.x + 1 == gridDim.x || (blockIdx.x + 1) * gpuScanTile<Reducer> >= samples;
    if (threadIdx.x == 0 && isLast) lookBack.close();

    // Of the lanes that stand for warps, only the last needs the prefix after the tile, and it needs no other.
    State before = reducer.neutral;
    if (threadIdx.x < tileWarps) before = prefixOfTiles(reducer, threadIdx.x == tileWarps - 1);
    thread.fall(reducer, before, before);
    if (arguments.exclusive) thread.run.exclude(before);

    const auto prefix = [&](unsigned k, stl::size_t sample) {
        return out.narrow(reducer.finish(thread.run.node[k], thread.first + k + !arguments.exclusive), sample);
    };
    using Whole = WholeRun<Out, length>;
    if constexpr (sizeof(Whole) <= 128) {
        if (__all_sync(wholeWarp, thread.isWhole(leaves.samples)) && Whole::fits(out.column.data)) {
            Whole whole;
            EAGLE_UNROLL
            for (unsigned k = 0; k < length; ++k) whole.value[k] = prefix(k, thread.first + k);
            return storeAsWarp(reinterpret_cast<Whole*>(out.column.data + thread.first), whole);
        }
    }
    EAGLE_UNROLL
    for (unsigned k = 0; k < length; ++k) {
        if (k >= thread.count) break;
        const stl::size_t sample = leaves.samples[thread.first + k];
        out.column.store(onlySample(sample), prefix(k, sample));
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree
