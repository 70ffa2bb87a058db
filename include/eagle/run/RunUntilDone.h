// Steps each sample until it says that it is done. Samples that have ended cost nothing.
#pragma once

#include <eagle/run/detail/CpuScheduler.h>
#include <eagle/run/detail/MakeJob.h>
#include <eagle/run/detail/RunPlan.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuLaunch.h>
#include <eagle/run/detail/GpuScheduler.h>
#include <eagle/run/detail/ZeroKernel.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

#if EAGLE_GPU_CODE
/// Each span is a whole allocation, and so aligned. A template, so that only the files that run have the kernel.
template <class Word>
void zeroOnGpu(const char* operation, const std::vector<std::span<std::byte>>& spans, GpuCall call) {
    const Kernel kernel(operation, reinterpret_cast<const void*>(&zeroKernel<Word>));
    for (const std::span<std::byte> span : spans) {
        if (span.empty()) continue;
        const ZeroArguments arguments{span.data(), span.size()};
        kernel.launchEarly(kernel.covering({span.size() / sizeof(Word) + 1}), &arguments, call);
        call.afterKernel = true;
    }
}
#endif

template <class Body, class... Columns>
Outcome runUntilDone(Binder& binder, const Body& body, const RunOptions& options, const Columns&... columns) {
    using Job = JobFor<Body, Columns...>;
    const Job job = makeJob(binder, body, columns...);
    using StepResult = decltype(job.template call<1>(std::declval<typename Job::template State<1>&>()));
    static_assert(std::is_integral_v<StepResult> || isStatus<StepResult>,
                  "runUntilDone's body returns whether its sample is done, or an eagle::Status");

    RunPlan plan;
    const Outcome outcome = plan.prepare(binder, options);
    Operation& operation = binder.operation;
    if (!binder.device().isCuda()) {
        operation.threadScratch = cpuScratch<Job, cpu::detail::Team::Member>;
        operation.onCpu = [job, plan = std::move(plan)](cpu::detail::Team& team, const Samples& samples) {
            plan.share(team, samples, [&](const Run& run, cpu::detail::Team::Member& member, std::size_t fairShare) {
                runOnThread(job, run, member, fairShare);
            });
        };
    } else {
#if EAGLE_GPU_CODE
        operation.onGpu = [job, plan = std::move(plan), name = operation.name](const GpuCall& call) {
            const bool partial = call.samples != plan.run.samples;
            if (partial) zeroOnGpu<uint4>(name, plan.results, call);
            const Kernel kernel(name, reinterpret_cast<const void*>(&runKernel<Job>));
            const RunArguments<Job> arguments{job, plan.run.over(call.samples), plan.counters};
            launchRun(kernel, &arguments, arguments.run, plan.counters, call.stream, partial);
        };
#endif
    }
    binder.submit();
    return outcome;
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` on each sample's values until it returns true or a Status other than Running, and stores what it wrote.
/// On a GPU the work is queued; on a CPU it has finished on return. A sample that reaches the default step limit is an
/// error, which a GPU raises at this thread's next wait.
template <class Body, class... Columns>
Outcome runUntilDone(const Target& target, const Body& body, const RunOptions& options, const Columns&... columns) {
    detail::Binder binder("runUntilDone", target);
    return detail::runUntilDone(binder, body, options, columns...);
}

/// The same for the active samples of `only(scanner)`.
template <class Body, class... Columns>
Outcome runUntilDone(const Target& target, const detail::Only& only, const Body& body, const RunOptions& options,
                     const Columns&... columns) {
    detail::Binder binder("runUntilDone", target, only);
    return detail::runUntilDone(binder, body, options, columns...);
}

}  // namespace eagle::inline EAGLE_ABI
