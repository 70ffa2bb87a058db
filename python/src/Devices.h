// The one Device of the CPU and of each GPU, and the order of its work with that of the caller's streams.
#pragma once

#include <eagle/run/detail/KernelHandle.h>

#include "Common.h"

namespace eagle::python {

/// Python names a device by its GPU's number, or by this.
inline constexpr int theCpu = -1;

inline std::string deviceName(int gpu) { return gpu == theCpu ? "cpu" : detail::text("cuda:", gpu); }
inline int gpuOf(const Device& device) { return detail::backendOf(device).gpu(); }

/// A GPU works on CUDA's legacy default stream, as CuPy and PyTorch do unless told otherwise, so most calls need no
/// events. Devices are never destroyed, since CUDA may shut down before Python does.
const Device& deviceOf(int gpu);

/// Whether this process is a child of one that had used a GPU.
inline bool forkedAfterGpu = false;

/// Makes a fork safe for OpenMP, and a GPU's use after one an error.
void guardForks();

/// Streams as DLPack numbers them.
using Streams = std::vector<std::uintptr_t>;

/// Makes the device's later work wait for the streams' work so far, or with `devicesFirst` the other way round.
void orderStreams(const Device& device, const Streams& streams, bool devicesFirst, const char* operation);

/// Waits for the device's work so far, and then calls `drop`. Neither disturbs a capture that the user has under way.
/// Unlike synchronize, it leaves any fault for the call that caused it.
void dropAfterWork(const Device& device, const std::function<void()>& drop);

/// The library's kernel that this C++ expression names, which is compiled on first use; empty for the CPU.
detail::KernelHandle kernelFor(const Device& device, const std::string& expression);

inline Generator generatorNamed(std::string_view name) {
    const auto& names = plugin::detail::generatorNames;
    return static_cast<Generator>(std::ranges::find(names, name) - names.begin());
}

}  // namespace eagle::python
