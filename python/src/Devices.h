// The one Device of the CPU and of each GPU, and the order of its work with that of the caller's streams.
#pragma once

#include <eagle/data/detail/OnGpu.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_CUDA
#include <eagle/cuda/detail/Driver.h>
#endif

#include <map>
#include <mutex>

namespace eagle::python {

/// Python names a device by its GPU's number, or by this.
inline constexpr int theCpu = -1;

inline std::string deviceName(int gpu) { return gpu == theCpu ? "cpu" : detail::text("cuda:", gpu); }
inline int gpuOf(const Device& device) { return detail::backendOf(device).gpu(); }

inline std::atomic<bool> usedGpu = false;
inline bool forkedAfterGpu = false;

/// A GPU works on CUDA's legacy default stream, as CuPy and PyTorch do unless told otherwise, so most calls need no
/// events. Devices are never destroyed, since CUDA may shut down before Python does.
inline const Device& deviceOf(int gpu) {
    static const Device& cpu = *new Device(Device::cpu());
    if (gpu == theCpu) return cpu;
    if (forkedAfterGpu) {
        detail::fail(deviceName(gpu),
                     "this process was forked after its parent had used a GPU, which CUDA does not "
                     "allow. Start it with multiprocessing.get_context(\"spawn\")");
    }
    static std::mutex mutex;
    static auto& devices = *new std::map<int, Device>;
    const std::lock_guard lock(mutex);
    auto known = devices.find(gpu);
#if EAGLE_CUDA
    if (known == devices.end()) known = devices.emplace(gpu, Device::cuda(gpu, cudaStreamLegacy)).first;
#else
    detail::fail(deviceName(gpu), "this package was built without its GPU side");
#endif
    usedGpu = true;
    return known->second;
}

/// Streams as DLPack numbers them.
using Streams = std::vector<std::uintptr_t>;

#if EAGLE_CUDA

/// Makes the device's later work wait for the streams' work so far, or with `devicesFirst` the other way round.
inline void orderStreams(const Device& device, const Streams& streams, bool devicesFirst, const char* operation) {
    constexpr std::uintptr_t lastDefault = 2;  // CUDA itself orders the default streams with the legacy one
    for (const std::uintptr_t number : streams) {
        if (number <= lastDefault) continue;
        const detail::GpuScope scope(gpuOf(device));
        auto* const theirs = reinterpret_cast<cudaStream_t>(number);  // NOLINT(performance-no-int-to-ptr)
        if (!devicesFirst && cuda::detail::StreamRef(theirs).isCapturing(operation)) {
            detail::fail(operation, "the current stream is being captured; record with an eagle.Pipeline instead");
        }
        // This throws while a blocking stream is being captured, which any use of the legacy one would spoil.
        if (!devicesFirst) cuda::detail::capturedGraphOf(device.stream());
        const cuda::Event event(cudaEventDisableTiming);
        event.record(devicesFirst ? device.stream() : theirs);
        cuda::detail::check(cudaStreamWaitEvent(devicesFirst ? theirs : device.stream(), event.cuda()), operation);
    }
}

/// Waits for the device's work so far, and then calls `drop`. Neither disturbs a capture that the user has under way.
/// Unlike synchronize, it leaves any fault for the call that caused it.
inline void dropAfterWork(const Device& device, const std::function<void()>& drop) {
    const detail::GpuScope scope(gpuOf(device));  // an array's own library may call cudaFree
    static_cast<detail::CudaBackend<>&>(detail::backendOf(device)).awaitFromAside();
    drop();
}

/// The handle of a kernel, whose code then stays loaded.
inline detail::KernelHandle loadKernel(int gpu, const std::string& image, const std::string& symbol) {
    const detail::GpuScope scope(gpu);
    const auto& driver = cuda::detail::Driver::get();
    CUlibrary library = nullptr;
    CUfunction function = nullptr;
    cuda::detail::check(driver.load(library, image), symbol);
    cuda::detail::check(driver.findFunction(function, library, symbol), symbol);
    return detail::KernelHandle(function);
}

#else  // No call gets this far, since deviceOf refuses every GPU.

inline void orderStreams(const Device&, const Streams&, bool, const char*) {}
inline void dropAfterWork(const Device&, const std::function<void()>&) {}
inline detail::KernelHandle loadKernel(int, const std::string&, const std::string&) { return {}; }

#endif

}  // namespace eagle::python
