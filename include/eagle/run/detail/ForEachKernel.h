// forEach on a GPU: one thread a sample, or several samples a thread where their number is known only on the device.
#pragma once

#include <eagle/data/detail/Samples.h>
#include <eagle/run/detail/Job.h>
#include <eagle/run/detail/KernelOrder.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Job> struct ForEachArguments {
    Job job;
    Samples samples;
    stl::size_t stride;  // the threads of the grid as it was launched; a Launcher may shrink it to cover less
};

template <class Job>
__device__ __forceinline__ void forEachOnGrid(const Job& job, const Samples& samples, const stl::size_t& stride) {
    const stl::size_t end = samples.end();
    stl::size_t k = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    awaitEarlierKernel();
    const stl::size_t count = samples.indices != nullptr ? *samples.listed : end;
    EAGLE_ROLLED
    for (; k < count; k += stride) {
        const auto sample = onlySample(samples[k]);
        if (sample.first() >= end) break;
        auto state = job.load(sample);
        job.template call<1>(state);
        job.store(sample, state);
    }
}

template <class Job> __global__ void forEachKernel(const __grid_constant__ ForEachArguments<Job> arguments) {
    forEachOnGrid(arguments.job, arguments.samples, arguments.stride);
}

}  // namespace eagle::detail::inline EAGLE_ABI
