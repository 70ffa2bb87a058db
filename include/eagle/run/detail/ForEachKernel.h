// forEach on a GPU: one thread a sample.
#pragma once

#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Job> struct ForEachArguments {
    Job job;
    stl::size_t length;
};

template <class Job> __global__ void forEachKernel(const __grid_constant__ ForEachArguments<Job> arguments) {
    const stl::size_t sample = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (sample >= arguments.length) return;
    auto state = arguments.job.load(onlySample(sample));
    arguments.job.template call<1>(state);
    arguments.job.store(onlySample(sample), state);
}

}  // namespace eagle::detail::inline EAGLE_ABI
