// Where arrays live and calls run: the CPU's threads, or one stream of a GPU.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/core/Config.h>
#include <eagle/data/detail/CpuBackend.h>
#if EAGLE_CUDA
#include <eagle/data/detail/CudaBackend.h>
#endif

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace eagle {

class Device;

namespace detail {

inline Backend& backendOf(const Device& device);

inline namespace EAGLE_ABI {

/// What the compiler of this file can do. As a template argument, it gives each kind of file its own Device::best.
struct ThisFile {
    static int gpuCount() {
        int count = 0;
#if EAGLE_CUDA
        cuda::detail::ignore(cudaGetDeviceCount(&count));
#endif
        return count;
    }

    static bool canUseGpu() { return EAGLE_GPU_CODE != 0 && gpuCount() > 0; }

    template <class = void>
    static std::shared_ptr<Backend> openGpu([[maybe_unused]] int gpu,
                                            [[maybe_unused]] std::optional<CUstream_st*> stream) {
#if EAGLE_CUDA && !defined(__CUDA_ARCH__)  // nvcc's device pass need not instantiate it
        return CudaBackend<>::open(gpu, stream);
#else
        fail("Device::cuda", "this program was built without CUDA (EAGLE_CUDA is off), so it cannot use a GPU");
#endif
    }
};

}  // namespace EAGLE_ABI
}  // namespace detail

/// A cheap shared handle. Arrays can meet in a call if their devices compare equal: all CPU devices do, and GPU
/// devices do if they have the same GPU and stream.
class Device {
public:
    /// With `threads` of 0, OpenMP's own count applies, within the container's CPU quota.
    static Device cpu(int threads = 0) {
        if (threads < 0 || threads > mostThreads) {
            detail::fail("Device::cpu", "threads is ", threads, "; it must be from 1 to ", mostThreads,
                         ", or 0 for all");
        }
        return Device(std::make_shared<detail::CpuBackend>(threads));
    }

    template <class File = detail::ThisFile> static Device cuda(int gpu = 0) {
        return Device(File::openGpu(gpu, std::nullopt));
    }

    /// Works on the caller's cudaStream_t, which must live until the last call on this device or its arrays.
    template <class File = detail::ThisFile> static Device cuda(int gpu, CUstream_st* stream) {
        return Device(File::openGpu(gpu, stream));
    }

    /// From "cpu", "cuda" or "cuda:N".
    template <class File = detail::ThisFile> static Device named(std::string_view name) {
        return parse<File>("Device::named", name, {});
    }

    /// The device that EAGLE_DEVICE names; or else a GPU, if there is one and nvcc compiled this file; or else the CPU.
    template <class File = detail::ThisFile> static Device best() { return choose<File>({}); }

    bool isCuda() const { return stream() != nullptr; }

    /// The cudaStream_t that this device's work is queued on; null on a CPU.
    CUstream_st* stream() const { return backend_->stream(); }

    /// What errors call the device, for instance "cpu (16 threads)".
    std::string description() const { return backend_->description(); }

    /// Waits for all work so far, and throws if any of it failed.
    void synchronize() const { backend_->synchronize("Device::synchronize"); }

    bool operator==(const Device& other) const { return backend_ == other.backend_ || (!isCuda() && !other.isCuda()); }

    // No move operations: a handle that has been moved from is still a handle.
    Device(const Device&) = default;
    Device& operator=(const Device&) = default;
    [[gnu::noinline]] ~Device() = default;

private:
    friend detail::Backend& detail::backendOf(const Device& device);
    friend class Ranks;
    static constexpr int mostThreads = 4096;

    /// What "cpu" and "cuda" stand for, where processes share a machine.
    struct Share {
        int threads;
        int turn;  // at the GPUs
    };

    explicit Device(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

    template <class File> static Device choose(Share share) {
        const char* name = std::getenv("EAGLE_DEVICE");
        if (name == nullptr || *name == '\0') name = File::canUseGpu() ? "cuda" : "cpu";
        return parse<File>("EAGLE_DEVICE", name, share);
    }

    template <class File> static Device parse(const char* operation, std::string_view name, Share share) {
        if (name == "cpu") return cpu(share.threads);
        if (name == "cuda") return cuda<File>(share.turn % std::max(File::gpuCount(), 1));
        if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
            int gpu = 0;
            const char* end = name.data() + name.size();
            const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, gpu);
            if (error == std::errc() && stop == end) return cuda<File>(gpu);
        }
        detail::fail(operation, '"', name, "\" is not a device; write cpu, cuda or cuda:N");
    }

    std::shared_ptr<detail::Backend> backend_;
};

inline detail::Backend& detail::backendOf(const Device& device) { return *device.backend_; }

}  // namespace eagle
