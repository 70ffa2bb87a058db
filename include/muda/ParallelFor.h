// Runs a device lambda once for each index.
#pragma once

#include <eagle/cuda/Blocks.h>
#include <muda/LaunchBase.h>
#include <muda/detail/Kernels.h>

#include <array>
#include <concepts>
#include <utility>

namespace muda {

/// Runs a device lambda once for each index.
class ParallelFor : public LaunchBase<ParallelFor> {
public:
    /// Takes the threads in a block, by default 256, each block's dynamic shared memory, and the stream.
    MUDA_GENERIC explicit ParallelFor(int block = detail::usualBlock, std::size_t shared_bytes = 0,
                                      cudaStream_t stream = nullptr) MUDA_NOEXCEPT : LaunchBase(stream),
                                                                                     block_(block),
                                                                                     shared_bytes_(shared_bytes) {}

    /// The same with no shared memory. It is a template, so that a literal 0 is not taken for a stream.
    template <std::same_as<cudaStream_t> Stream>
    MUDA_GENERIC ParallelFor(int block, Stream stream) MUDA_NOEXCEPT : ParallelFor(block, 0, stream) {}

    /// Calls `body(i)` for i from 0 to count - 1, one thread each. The index has the type of `count`. Throws if `count`
    /// is negative or needs too many blocks, if the block is not of 1 to 1,024 threads, or if CUDA refuses the launch.
    template <std::integral Index, class Body> ParallelFor& apply(Index count, Body body) {
        const detail::LabelledLaunch launch("ParallelFor::apply");
        if (block_ < 1 || std::cmp_greater(block_, detail::largestBlock)) {
            detail::fail(launch.operation(), "a block has 1 to ", detail::largestBlock, " threads, not ", block_);
        }
        if (std::cmp_less(count, 0)) detail::fail(launch.operation(), "the count is negative: ", +count);
        if (std::cmp_greater(count, detail::largestGrid * block_)) {
            detail::fail(launch.operation(), "the count ", +count, " needs more than ", detail::largestGrid,
                         " blocks of ", block_);
        }
        if (count == 0) return *this;
        const detail::Shape shape{static_cast<unsigned>(detail::ceilDivide(count, block_)),
                                  static_cast<unsigned>(block_), shared_bytes_};
        std::array<void*, 2> arguments{std::addressof(body), &count};
        detail::launch_kernel(detail::kernel_for<Body, Index>(), shape, arguments.data(), m_stream, launch);
        return *this;
    }

private:
    int block_;
    std::size_t shared_bytes_;
};

}  // namespace muda
