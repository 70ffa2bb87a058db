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

/// Where arrays live and calls run: the CPU's threads, or one stream of a GPU. It is a cheap shared handle. Arrays can
/// meet in a call if their devices compare equal.
///
/// A call leaves the thread's current GPU as it was, and opens a context only on its own GPU. Dropping the last handle
/// to a GPU device waits for its work.
class Device {
public:
    /// The CPU, with at most this many threads. 0 takes `OMP_NUM_THREADS` if it is set, or else OpenMP's count within
    /// the container's CPU quota. The quota and the memory limit are the tightest of the process's cgroup and its
    /// parents, in version 1 or 2, and are read once. Throws unless `threads` is from 0 to 4,096.
    ///
    /// A body's first call, and one that earlier calls say is large, uses up to one thread for each packet or sample.
    /// Work of under 12 microseconds stays on the calling thread, as does work of under a millisecond while other
    /// programs keep the cores busy. If a body turns out heavier than it was, the threads take over the samples that
    /// have not begun; in a replay, they take over from one of the next two replays on. No result depends on any of
    /// this.
    static Device cpu(int threads = 0) {
        if (threads < 0 || threads > mostThreads) {
            detail::fail("Device::cpu", "threads is ", threads, "; it must be from 1 to ", mostThreads,
                         ", or 0 for all");
        }
        return Device(std::make_shared<detail::CpuBackend>(threads));
    }

    /// That GPU, on a stream of the library's own. Throws if there is no such GPU, or if the program was built without
    /// CUDA.
    ///
    /// The device keeps up to 320 MiB of freed memory for reuse, until its last handle and array have gone. While its
    /// arrays take more than that, it may keep as much as they do, up to a sixteenth of the GPU's memory. On a GPU
    /// without memory pools, as many virtual ones are, it uses `cudaMalloc`, and dropping an array may then wait for
    /// the GPU. The environment variable `EAGLE_GPU_POOL=0` chooses that on any GPU.
    template <class File = detail::ThisFile> static Device cuda(int gpu = 0) {
        return Device(File::openGpu(gpu, std::nullopt));
    }

    /// Works on the caller's cudaStream_t, which must live until the last call on this device or its arrays. The
    /// handles themselves may outlive it. A device on stream 0 works on the default stream of the thread that made it,
    /// and throws on any other thread.
    template <class File = detail::ThisFile> static Device cuda(int gpu, CUstream_st* stream) {
        return Device(File::openGpu(gpu, stream));
    }

    /// The device called "cpu", "cuda" or "cuda:N". Any other text throws.
    template <class File = detail::ThisFile> static Device named(std::string_view name) {
        return parse<File>("Device::named", name, {});
    }

    /// The device that EAGLE_DEVICE names; or else a GPU, if there is one and nvcc compiled this file; or else the CPU.
    /// The variable takes the forms of `named`, and any other throws.
    template <class File = detail::ThisFile> static Device best() { return choose<File>({}); }

    /// Whether this is a GPU.
    bool isCuda() const { return stream() != nullptr; }

    /// The cudaStream_t that this device's work is queued on; null on a CPU.
    CUstream_st* stream() const { return backend_->stream(); }

    /// What errors call the device, for instance "cpu (16 threads)".
    std::string description() const { return backend_->description(); }

    /// Waits for all work so far, and throws if any of it failed, or if the stream is being captured.
    ///
    /// An error that a GPU finds in a call, such as an index out of range, is thrown by the next `synchronize()` or
    /// `download()` of the thread that made the call or launched the replay. Where threads share a device, another
    /// thread gets it too if it downloads what that thread's calls wrote, or if it is the next to wait after that
    /// thread has ended. If nobody gets it, the error is printed when the device's last handle goes.
    void synchronize() const { backend_->synchronize("Device::synchronize"); }

    /// All CPU devices are equal, and GPU devices are if they have the same GPU and stream.
    bool operator==(const Device& other) const { return backend_ == other.backend_ || (!isCuda() && !other.isCuda()); }

    /// A copy refers to the same device. There are no moves, so a handle that has been moved from is still a handle.
    Device(const Device&) = default;
    /// Makes it refer to the other's device.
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
