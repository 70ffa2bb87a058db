// Chooses a grid and a block that fill the GPU.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/Blocks.h>
#include <eagle/cuda/detail/Check.h>

#include <cstdint>

namespace eagle::cuda {
namespace detail {

inline int multiprocessorCount(std::string_view operation) {
    int device = 0;
    int count = 0;
    check(cudaGetDevice(&device), operation);
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device), operation);
    return count;
}

}  // namespace detail

/// A shape for the current GPU with a thread for each of n samples, and less than a block to spare. Few samples get
/// small blocks, so that they spread over all multiprocessors. No samples get a grid of 0, which must not be launched.
/// Throws if n is negative or needs too many blocks, or if `maxBlock`, by default 256, is not from 1 to 1,024.
inline Blocks computeBlocks(std::int64_t n, unsigned maxBlock = detail::usualBlock) {
    return detail::fillGpu(n, maxBlock, detail::multiprocessorCount("computeBlocks"));
}

}  // namespace eagle::cuda
