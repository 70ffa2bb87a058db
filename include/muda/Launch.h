// Runs a device lambda once in every thread of a grid.
#pragma once

#include <muda/LaunchBase.h>
#include <muda/detail/Kernels.h>

#include <array>
#include <concepts>

namespace muda {

/// Runs a device lambda once in every thread of a grid.
class Launch : public LaunchBase<Launch> {
public:
    /// Takes the launch's shape, each block's dynamic shared memory, and the stream.
    MUDA_GENERIC explicit Launch(dim3 grid = 1, dim3 block = 1, std::size_t shared_bytes = 0,
                                 cudaStream_t stream = nullptr) MUDA_NOEXCEPT : LaunchBase(stream),
                                                                                shape_{grid, block, shared_bytes} {}

    /// The same with no shared memory. It is a template, so that a literal 0 is not taken for a stream.
    template <std::same_as<cudaStream_t> Stream>
    MUDA_GENERIC Launch(dim3 grid, dim3 block, Stream stream) MUDA_NOEXCEPT : Launch(grid, block, 0, stream) {}

    /// Calls `body()`, which finds its place from blockIdx and threadIdx. Throws if CUDA refuses the launch.
    template <class Body> Launch& apply(Body body) {
        const detail::LabelledLaunch launch("Launch::apply");
        std::array<void*, 1> arguments{std::addressof(body)};
        detail::launch_kernel(detail::kernel_for<Body>(), shape_, arguments.data(), m_stream, launch);
        return *this;
    }

private:
    detail::Shape shape_;
};

}  // namespace muda
