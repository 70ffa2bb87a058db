// Steps each sample until it says that it is done. Samples that have ended cost nothing.
#pragma once

#include <eagle/run/Progress.h>
#include <eagle/run/detail/CpuScheduler.h>
#include <eagle/run/detail/MakeJob.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuLaunch.h>
#include <eagle/run/detail/GpuScheduler.h>
#endif

#include <optional>

namespace eagle {

struct RunOptions {
    std::int64_t maxSteps = 1'000'000;  ///< for each sample; from 1 to 4,294,967,295
    std::optional<Progress> progress = std::nullopt;
};

/// How each sample ended.
struct Outcome {
    Array<Status> status;
    Array<std::uint32_t> steps;  ///< calls of the body, the last one included
};

namespace detail {

inline void checkMaxSteps(const char* operation, std::int64_t maxSteps) {
    if (maxSteps < 1 || maxSteps > UINT32_MAX) {
        fail(operation, "maxSteps is ", maxSteps, "; it must be from 1 to ", UINT32_MAX);
    }
}

/// An array that the operation writes, every element of it.
template <class T> Array<T> resultOf(Binder& binder, std::size_t length) {
    Buffer buffer = Buffer::allocate(binder.operation.name, binder.device(), length, sizeof(T), false);
    binder.operation.accesses.push_back({buffer.memory, buffer.bytes, true});
    return Handles::wrap<Array<T>>(std::move(buffer));
}

inline namespace EAGLE_ABI {

#if EAGLE_GPU_CODE
template <class Job> void describeForGpu(Binder& binder, const Job& job, const Run& run) {
    GpuCounters* counters = resultOf<GpuCounters>(binder, 1).data();
    binder.operation.onGpu = [name = binder.operation.name, job, run, counters](cudaStream_t stream) {
        const Kernel kernel(name, reinterpret_cast<const void*>(&runKernel<Job>));
        const RunArguments<Job> arguments{job, run, counters, kernel.tuning()};
        cuda::detail::check(cudaMemsetAsync(counters, 0, sizeof(*counters), stream), name);
        kernel.launch(kernel.resident(run.length), &arguments, stream);
    };
}
#endif

template <class Body, class... Columns>
Outcome runUntilDone(Binder& binder, const Body& body, const RunOptions& options, const Columns&... columns) {
    const char* name = binder.operation.name;
    checkMaxSteps(name, options.maxSteps);
    const auto job = makeJob(binder, body, columns...);
    using Verdict = decltype(job.template call<1>(std::declval<typename JobFor<Body, Columns...>::template State<1>&>()));
    static_assert(std::is_integral_v<Verdict> || isStatus<Verdict>,
                  "runUntilDone's body returns whether its sample is done, or an eagle::Status");

    const std::size_t length = binder.length();
    const Outcome outcome{resultOf<Status>(binder, length), resultOf<std::uint32_t>(binder, length)};
    const auto signals = options.progress ? watch(name, *options.progress, binder.device(), length) : nullptr;
    const Run run{length, static_cast<std::uint32_t>(options.maxSteps), outcome.steps.data(), outcome.status.data(), signals.get()};

    binder.operation.sharedWithHost = signals;
    binder.operation.onCpu = [job, run](int threads) { runOnCpu(job, run, threads); };
#if EAGLE_GPU_CODE
    if (binder.device().isCuda()) describeForGpu(binder, job, run);
#endif
    backendOf(binder.device()).run(std::move(binder.operation));
    return outcome;
}

}  // namespace EAGLE_ABI
}  // namespace detail

inline namespace EAGLE_ABI {

/// Calls `body` on each sample's values until it returns true or a Status other than Running, and stores what it wrote.
/// On a GPU the work is queued; on a CPU it has finished on return.
template <class Body, class... Columns>
Outcome runUntilDone(const Device& device, const Body& body, const RunOptions& options, const Columns&... columns) {
    detail::Binder binder("runUntilDone", device);
    return detail::runUntilDone(binder, body, options, columns...);
}

}  // namespace EAGLE_ABI
}  // namespace eagle
