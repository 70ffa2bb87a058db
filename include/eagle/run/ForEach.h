// Runs a body once for each sample.
#pragma once

#include <eagle/cpu/detail/PacketLoop.h>
#include <eagle/run/detail/MakeJob.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/ForEachKernel.h>
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

template <class Job> void forEachOnCpu(const Job& job, std::size_t length, int threads) {
    constexpr int width = Job::cpuWidth();
    cpu::detail::forEachPacket<width>(threads, length, [&job](std::size_t first, unsigned lanes) {
        auto state = job.load(PacketIndex<width>(first, width == 1 ? 1 : lanes));
        job.template call<width>(state);
        job.store(PacketIndex<width>(first, width == 1 ? 1 : cpu::detail::opaque(lanes)), state);
    });
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` with each sample's values of the columns, and stores what it wrote. On a GPU the work is queued; on a
/// CPU it has finished on return.
template <class Body, class... Columns>
void forEach(const Device& device, const Body& body, const Columns&... columns) {
    detail::Binder binder("forEach", device);
    const auto job = detail::makeJob(binder, body, columns...);
    const std::size_t length = binder.length();

    binder.operation.onCpu = [job, length](int threads) { detail::forEachOnCpu(job, length, threads); };
#if EAGLE_GPU_CODE
    using Job = detail::JobFor<Body, Columns...>;
    binder.operation.onGpu = [arguments = detail::ForEachArguments<Job>{job, length}](cudaStream_t stream) {
        const detail::Kernel kernel("forEach", reinterpret_cast<const void*>(&detail::forEachKernel<Job>));
        kernel.launch(kernel.threadPerSample(arguments.length), &arguments, stream);
    };
#endif
    detail::backendOf(device).run(std::move(binder.operation));
}

}  // namespace eagle::inline EAGLE_ABI
