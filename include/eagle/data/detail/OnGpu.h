// What any compiler's code can ask of a Device that is a GPU. Without CUDA there is no such device.
#pragma once

#include <eagle/data/Device.h>

namespace eagle::detail {

/// How many threads a CPU's call may have, which may come through another CPU device than this one; 0 for a GPU.
inline unsigned mostThreadsOn(const Device& device) {
    if (device.isCuda()) return 0;
    return std::max({backendOf(device).threads(), omp_get_max_threads(), omp_get_num_procs()});
}

#if EAGLE_CUDA

/// In order with the device's other work.
inline void copyOnGpu(const char* operation, const Device& device, void* to, const void* from, std::size_t bytes) {
    Operation copy;
    copy.name = operation;
    copy.onGpu = [=](const GpuCall& call) {
        if (bytes > 0) cuda::detail::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, call.stream), operation);
    };
    backendOf(device).run(copy);
}

inline int attributeOf(const Device& device, cudaDeviceAttr which) {
    int value = 0;
    cuda::detail::check(cudaDeviceGetAttribute(&value, which, backendOf(device).gpu()), "Device");
    return value;
}

/// As 90 for compute capability 9.0.
inline int architectureOf(const Device& device) {
    return 10 * attributeOf(device, cudaDevAttrComputeCapabilityMajor) +
           attributeOf(device, cudaDevAttrComputeCapabilityMinor);
}

inline int multiprocessorsOf(const Device& device) { return attributeOf(device, cudaDevAttrMultiProcessorCount); }

#else

inline void copyOnGpu(const char*, const Device&, void*, const void*, std::size_t) {}
inline int architectureOf(const Device&) { return 0; }
inline int multiprocessorsOf(const Device&) { return 1; }

#endif

/// The same as copyOnGpu, for either kind of device.
inline void copyWithin(const char* operation, const Device& device, void* to, const void* from, std::size_t bytes) {
    device.isCuda() ? copyOnGpu(operation, device, to, from, bytes)
                    : backendOf(device).upload(operation, to, from, bytes);
}

}  // namespace eagle::detail
