// Lists samples from the most steps to the fewest, within 2%, so that the lanes of a warp or a packet end together. It
// is a counting sort.
#pragma once

#include <aether/Math.h>
#include <eagle/core/Config.h>

namespace eagle::detail {

struct LengthSort {
    static constexpr unsigned classes = 2048;
    static constexpr unsigned threads = 1024;
    static constexpr unsigned perBlock = 8 * threads;
    static constexpr unsigned perTile = 16'384;

    const stl::uint32_t* steps;
    stl::size_t length;
    stl::uint32_t* order;

    // These are for a GPU.
    stl::uint32_t* sizes;  // zeros: for each class, its size, and then how much of that has been placed
    bool places;           // whether this is the second of a GPU's two launches

    /// A float's upper bits make 64 classes of each power of two.
    EAGLE_HD unsigned classOf(stl::size_t sample) const {
        const auto bits = aether::detail::reinterpreted<stl::uint32_t>(static_cast<float>(steps[sample]) + 1);
        return classes - aether::min((bits >> 17) - (127U << 6) + 1, classes);
    }

    /// A CPU sorts each tile by itself, so that its samples' columns stay in the cache.
    void sortTile(stl::size_t first, stl::size_t end) const {
        stl::uint32_t next[classes + 1] = {static_cast<stl::uint32_t>(first)};
        for (stl::size_t sample = first; sample < end; ++sample) ++next[classOf(sample) + 1];
        for (unsigned k = 1; k < classes; ++k) next[k] += next[k - 1];
        for (stl::size_t sample = first; sample < end; ++sample) order[next[classOf(sample)]++] = sample;
    }
};

#ifdef __CUDACC__
template <class Sort>
__global__ __launch_bounds__(Sort::threads) void lengthSortKernel(const __grid_constant__ Sort sort) {
    __shared__ unsigned own[Sort::classes];
    __shared__ unsigned upTo[Sort::threads];
    const unsigned pair = 2 * threadIdx.x;  // each thread looks after two classes
    const stl::size_t first = stl::size_t{blockIdx.x} * Sort::perBlock;
    const stl::size_t end = aether::min(first + Sort::perBlock, sort.length);

    // Count the block's samples.
    own[pair] = own[pair + 1] = 0;
    __syncthreads();
    for (stl::size_t k = first + threadIdx.x; k < end; k += Sort::threads) atomicAdd(&own[sort.classOf(k)], 1);
    __syncthreads();
    for (unsigned k = pair; k < pair + 2; ++k) {
        if (own[k] != 0) own[k] = atomicAdd(&sort.sizes[sort.places ? Sort::classes + k : k], own[k]);
    }
    if (!sort.places) return;

    // Add where each class starts.
    const unsigned both = sort.sizes[pair] + sort.sizes[pair + 1];
    unsigned sum = both;
    for (unsigned reach = 1; reach < Sort::threads; reach *= 2) {
        upTo[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x >= reach) sum += upTo[threadIdx.x - reach];
        __syncthreads();
    }
    own[pair] += sum - both;
    own[pair + 1] += sum - sort.sizes[pair + 1];
    __syncthreads();

    for (stl::size_t k = first + threadIdx.x; k < end; k += Sort::threads) {
        sort.order[atomicAdd(&own[sort.classOf(k)], 1)] = k;
    }
}
#endif

}  // namespace eagle::detail
