// Runs a body once for each sample.
#pragma once

#include <eagle/run/detail/ForEachLoop.h>
#include <eagle/run/detail/MakeJob.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/ForEachKernel.h>
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

template <class Body, class... Columns> void forEach(Binder binder, const Body& body, const Columns&... columns) {
    using Job = JobFor<Body, Columns...>;
    const Job job = makeJob(binder, body, columns...);
    Operation& operation = binder.operation;
    operation.lanes = Job::cpuWidth();
    operation.cost = &cpu::detail::costOf<Job>();
    operation.onRange = [job](const Samples& samples, cpu::detail::Range range) { forEachIn(job, samples, range); };
#if EAGLE_GPU_CODE
    operation.onGpu = [job, name = operation.name](const GpuCall& call) {
        const Kernel kernel(name, reinterpret_cast<const void*>(&forEachKernel<Job>));
        const LaunchShape shape = kernel.elementWise(call.samples);
        const ForEachArguments<Job> arguments{job, call.samples, shape.blocks * shape.threads};
        kernel.launchBody(shape, &arguments, call);
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` with each sample's values of the columns, and stores what it wrote. On a GPU the work is queued; on a
/// CPU it has finished on return.
template <class Body, class... Columns>
void forEach(const Target& target, const Body& body, const Columns&... columns) {
    detail::forEach(detail::Binder("forEach", target), body, columns...);
}

/// The same for the active samples of `only(scanner)`.
template <class Body, class... Columns>
void forEach(const Target& target, const detail::Only& only, const Body& body, const Columns&... columns) {
    detail::forEach(detail::Binder("forEach", target, only), body, columns...);
}

}  // namespace eagle::inline EAGLE_ABI
