// Work on single values, for one thread of either back end.
#pragma once

#include <eagle/data/detail/Binder.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuLaunch.h>
#include <eagle/run/detail/KernelOrder.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

/// The address of a Scalar, or of a HostArray that stands for one.
template <class Handle> auto* oneValue(Binder& binder, const Handle& handle, bool writes) {
    const Buffer& buffer = Handles::buffer(handle);
    if (buffer.length != 1) fail(binder.operation.name, "a Scalar has one value, but the array has ", buffer.length);
    binder.use(buffer, writes);
    return static_cast<typename Handle::value_type*>(buffer.memory.get());
}

#if EAGLE_GPU_CODE
template <class Task> struct TaskArguments {
    Task task;
    Samples samples;
};

template <class Task> __global__ void taskKernel(const __grid_constant__ TaskArguments<Task> arguments) {
    awaitEarlierKernel();
    arguments.task(arguments.samples);
}
#endif

/// Runs or records `task(samples)`, whatever the logical size.
template <class Task> void submitTask(Binder& binder, const Task& task) {
    binder.operation.onCpu = [task](cpu::detail::Team&, const Samples& samples) { task(samples); };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [task, name = binder.operation.name](const GpuCall& call) {
        const TaskArguments<Task> arguments{task, call.samples};
        Kernel(name, reinterpret_cast<const void*>(&taskKernel<Task>)).launchEarly({1, 1}, &arguments, call);
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI
