// A task for one GPU thread.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/data/detail/Samples.h>
#include <eagle/run/detail/KernelOrder.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Task> struct TaskArguments {
    Task task;
    Samples samples;
};

template <class Task> __global__ void taskKernel(const __grid_constant__ TaskArguments<Task> arguments) {
    awaitEarlierKernel();
    arguments.task(arguments.samples);
}

}  // namespace eagle::detail::inline EAGLE_ABI
