// Names a kernel to launch, in code that need not know CUDA.
#pragma once

struct CUfunc_st;  // what a CUfunction points to

namespace eagle::detail {

/// The runtimes before CUDA 12.8 know only the kernels that nvcc compiled into the program. So a kernel that was loaded
/// later is a function of the driver, for one GPU, and goes through the driver.
struct KernelHandle {
    KernelHandle() = default;
    KernelHandle(const void* address) : compiledIn(address) {}
    explicit KernelHandle(CUfunc_st* function) : loaded(function) {}

    explicit operator bool() const { return compiledIn != nullptr || loaded != nullptr; }

    const void* compiledIn = nullptr;
    CUfunc_st* loaded = nullptr;
};

}  // namespace eagle::detail
