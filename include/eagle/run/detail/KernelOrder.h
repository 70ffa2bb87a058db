// Lets a kernel in a graph be launched while the one before it still runs, which hides most of a launch's latency.
#pragma once

namespace eagle::detail {

/// Every thread of a kernel that may be launched early calls this before it touches what other work reads or writes.
/// In an ordinary launch it does nothing.
__device__ inline void awaitEarlierKernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace eagle::detail
