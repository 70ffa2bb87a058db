#include "Devices.h"

#include <dlfcn.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/plugin/detail/GpuLibrary.h>
#include <pthread.h>

#include <deque>

namespace eagle::python {
namespace {
std::atomic<bool> usedGpu = false;
}

const Device& deviceOf(int gpu) {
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

/// A child would wait for ever for the OpenMP threads that stayed with its parent, so they end before a fork. The
/// OpenMP that PyTorch brings may be too old to do that, and the child then does without.
void guardForks() {
    static int (*pause)(omp_pause_resource_t) = nullptr;
    // A process may hold several OpenMP libraries, and only the one that runs our threads will do.
    if (Dl_info ours{}; dladdr(reinterpret_cast<void*>(&omp_get_thread_num), &ours) != 0) {
        if (void* const library = dlopen(ours.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
            pause = reinterpret_cast<decltype(pause)>(dlsym(library, "omp_pause_resource_all"));
        }
    }
    const auto before = [] {
        if (pause != nullptr) pause(omp_pause_soft);  // LLVM's reports a failure when it is already at rest
    };
    const auto inChild = [] {
        cpu::detail::threadsAreLost = pause == nullptr;
        forkedAfterGpu = usedGpu;
    };
    pthread_atfork(before, nullptr, inChild);
}

detail::KernelHandle kernelFor(const Device& device, const std::string& expression) {
    if (!device.isCuda()) return {};
    const nb::gil_scoped_acquire held;
    static std::map<std::pair<int, std::string>, detail::KernelHandle> known;
    const std::pair key{gpuOf(device), expression};
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const nb::object compiled = nb::module_::import_("eagle._compile").attr("library_kernel")(expression, key.first);
    static auto& loaded = *new std::deque<plugin::detail::GpuLibrary>;
    loaded.emplace_back(std::vector{toString(nb::cast<nb::bytes>(compiled[0]))});
    return known[key] = loaded.back().kernel("eagle", device, nb::cast<std::string>(compiled[1]));
}

#if EAGLE_CUDA

void orderStreams(const Device& device, const Streams& streams, bool devicesFirst, const char* operation) {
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

void dropAfterWork(const Device& device, const std::function<void()>& drop) {
    const detail::GpuScope scope(gpuOf(device));  // an array's own library may call cudaFree
    static_cast<detail::CudaBackend<>&>(detail::backendOf(device)).awaitFromAside();
    drop();
}

#else  // No call gets this far, since deviceOf refuses every GPU.

void orderStreams(const Device&, const Streams&, bool, const char*) {}
void dropAfterWork(const Device&, const std::function<void()>&) {}

#endif

}  // namespace eagle::python
