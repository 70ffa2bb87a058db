// The kernels that call a user's lambda, and their launch.
#pragma once

#include <cuda_runtime_api.h>
#include <muda/detail/Label.h>
#include <muda/detail/NodeScope.h>

#include <cstdint>

namespace muda::detail {

struct Shape {
    dim3 grid;
    dim3 block;
    std::size_t shared_bytes;
};

inline void launch_kernel(const void* kernel, const Shape& shape, void** arguments, cudaStream_t stream,
                          const LabelledLaunch& launch) {
    const auto& [grid, block, shared_bytes] = shape;
    cudaStream_t on = target(stream, launch.operation());
    const cudaError_t status = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, on);
    if (status == cudaSuccess) return;
    check(status, text(launch.operation(), " with grid ", grid.x, 'x', grid.y, 'x', grid.z, ", block ", block.x, 'x',
                       block.y, 'x', block.z, " and ", shared_bytes, " shared bytes"));
}

#ifdef __CUDACC__

template <class Body> __global__ void each_thread(Body body) { body(); }

template <class Body, class Index> __global__ void each_index(Body body, Index count) {
    const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index < static_cast<std::uint64_t>(count)) body(static_cast<Index>(index));
}

template <class Body, class... Index> const void* kernel_for() {
    if constexpr (sizeof...(Index) == 0) {
        return reinterpret_cast<const void*>(each_thread<Body>);
    } else {
        return reinterpret_cast<const void*>(each_index<Body, Index...>);
    }
}

#else

template <class Body, class... Index> const void* kernel_for() {
    static_assert(sizeof(Body) == 0, "apply() makes a kernel: compile this file with nvcc");
    return nullptr;
}

#endif

}  // namespace muda::detail
