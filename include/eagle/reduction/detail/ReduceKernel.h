// A reduction on a GPU: one launch for each level of tiles.
#pragma once

#include <eagle/reduction/detail/TileThread.h>
#include <eagle/run/detail/KernelOrder.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Makes each tile of a level into its parent, or the top one into the result.
template <class Reducer>
__global__ void __launch_bounds__(tileThreads)
    reduceKernel(const __grid_constant__ ReduceArguments<Reducer> arguments) {
    const auto& [leaves, level, result] = arguments;
    awaitEarlierKernel();
    const stl::size_t samples = leaves.samples.count();
    const stl::size_t width = level.width(samples);
    for (stl::size_t tile = blockIdx.x; tile == 0 || tile * gpuTile<Reducer> < width; tile += gridDim.x) {
        TileThread<Reducer, gpuRun<Reducer>> thread;
        thread.rise(leaves, level.nodes, tile, width);
        if (threadIdx.x == tileWarps - 1) {
            if (level.parents != nullptr) {
                level.parents[tile] = thread.inBlock;
            } else {
                *result = leaves.reducer.finish(thread.inBlock, samples);
            }
        }
        __syncthreads();
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree
