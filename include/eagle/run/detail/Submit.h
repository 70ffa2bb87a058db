// The one way in which a program becomes an operation and reaches its target, for typed bodies, plugins and Python.
// The functions are templates so that only the files that call them compile them.
#pragma once

#include <eagle/run/detail/Program.h>
#include <eagle/run/detail/RunPlan.h>
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail {

/// Puts the columns' brackets around the body's work, and submits it all.
template <class = void> void submitWithBrackets(Binder& binder) {
    Operation& operation = binder.operation;
    if (!binder.brackets.empty() && operation.onGpu) {
        operation.onGpu = [work = std::move(operation.onGpu), all = std::move(binder.brackets)](const GpuCall& call) {
            for (const Binder::Bracket& each : all) each.onGpu(call, false);
            work({call.stream, call.samples});
            for (const Binder::Bracket& each : all) each.onGpu(call, true);
        };
    } else if (!binder.brackets.empty()) {
        operation.onCpu = [work = std::move(operation.onCpu), all = std::move(binder.brackets)](
                              cpu::detail::Team& team, const Samples& samples) {
            for (const Binder::Bracket& each : all) each.onCpu(team, samples, false);
            work(team, samples);
            for (const Binder::Bracket& each : all) each.onCpu(team, samples, true);
        };
    }
    binder.submit();
}

template <class = void>
void shareOnce(const char* name, const Program& program, const std::optional<Progress>& progress,
               cpu::detail::Team& team, const Samples& samples) {
    using cpu::detail::Range;
    const Range all{0, samples.count()};
    const std::size_t chunk = cpu::detail::chunkForBody(all.size(), program.entry.lanes);
    const auto enter = [&](cpu::detail::Team::Member& member) {
        program.runHere(name, {.samples = samples}, {},
                        [&] { return progress && progress->cancelled() ? Range{} : member.claim(); });
    };
    program.onRange ? team.forEachChunk(
                          all, chunk, [&](Range range) { program.onRange(samples, range); }, program.cost)
                    : team.share(all, chunk, enter, *program.cost);
}

/// Calls the program once for each sample. After a cancellation, a CPU leaves out the samples that it has not reached.
template <class = void>
[[gnu::noinline]] void submitOnce(Binder& binder, Program program,
                                  const std::optional<Progress>& progress = std::nullopt) {
    using cpu::detail::Range;
    using cpu::detail::Team;
    Operation& operation = binder.operation;
    const char* const name = operation.name;
    if (binder.device().isCuda()) {
#if EAGLE_CUDA
        binder.requireGpuCode(static_cast<bool>(program.kernel));
        operation.onGpu = [name, program = std::move(program), lanes = binder.mostLanes](const GpuCall& call) {
            const Kernel kernel(name, program.kernel);
            const LaunchShape shape = lanes < SIZE_MAX ? kernel.resident(std::min(call.samples.length, lanes))
                                                       : kernel.elementWise(call.samples);
            const Grid grid{call.samples, shape.blocks * shape.threads};
            const auto arguments =
                program.headBytes < shortestRun
                    ? PackedArguments(program, grid)
                    : PackedArguments(program,
                                      Run{.size = program.headBytes, .samples = grid.samples, .threads = grid.threads});
            kernel.launchBody(shape, &arguments, call);
        };
#endif
    } else if (!binder.records()) {
        operation.onCpu = [&](Team& team, const Samples& samples) {
            shareOnce(name, program, progress, team, samples);
        };
    } else if (!binder.brackets.empty()) {
        operation.onCpu = [=](Team& team, const Samples& samples) {
            shareOnce(name, program, progress, team, samples);
        };
    } else {
        operation.lanes = program.entry.lanes;
        operation.onRange =
            program.onRange ? program.onRange : [name, program, progress](const Samples& samples, Range range) {
                if (progress && progress->cancelled()) return;
                program.runHere(name, {.samples = samples}, {}, [&range] { return std::exchange(range, {}); });
            };
    }
    submitWithBrackets(binder);
}

#if EAGLE_CUDA
/// Each span is a whole allocation, and so aligned.
template <class = void>
void zeroOnGpu(const char* name, const Program& program, const std::vector<std::span<std::byte>>& spans, GpuCall call) {
    for (const std::span<std::byte> span : spans) {
        if (span.empty()) continue;
        if (!program.zeroKernel) {
            cuda::detail::check(cudaMemsetAsync(span.data(), 0, span.size(), call.stream), name);
            continue;
        }
        const Kernel kernel(name, program.zeroKernel);
        const ZeroArguments arguments{span.data(), span.size()};
        kernel.launchEarly(kernel.covering({span.size() / sizeof(uint4) + 1}), &arguments, call);
        call.afterKernel = true;
    }
}

template <class = void>
void runOnGpu(const char* name, const Program& program, const RunPlan& plan, const GpuCall& call) {
    const Kernel kernel(name, program.kernel);
    Run run = plan.run;
    run.size = program.headBytes;
    run.samples = call.samples;
    const LaunchShape shape = kernel.resident(std::min(run.samples.length, plan.mostLanes));
    if (run.samples != plan.run.samples) {
        zeroOnGpu(name, program, plan.results, call);
    } else if (shape.blocks * shape.threads < run.samples.length || run.signals != nullptr ||
               cuda::detail::capturedGraphOf(call.stream) != nullptr) {
        // Only these runs use the counters. A captured one does, since it may be replayed on a smaller grid.
        cuda::detail::check(cudaMemsetAsync(run.counters, 0, sizeof(GpuCounters), call.stream), name);
    }
    const PackedArguments arguments(program, run);
    kernel.launch(shape, &arguments, call.stream);
    if (!program.alarmKernel || !run.alarm.isSet()) return;
    const Kernel alarm(name, program.alarmKernel);
    alarm.launch(alarm.covering({run.samples.length}), &run, call.stream);
}
#endif

/// Steps each sample until it is done.
template <class = void>
[[gnu::noinline]] Outcome submitUntilDone(Binder& binder, Program program, const RunOptions& options) {
    using cpu::detail::Team;
    RunPlan plan;
    const Outcome outcome = plan.prepare(binder, options);
    Operation& operation = binder.operation;
    const char* const name = operation.name;
    if (binder.device().isCuda()) {
#if EAGLE_CUDA
        binder.requireGpuCode(static_cast<bool>(program.kernel));
        operation.onGpu = [name, program = std::move(program), plan = std::move(plan)](const GpuCall& call) {
            runOnGpu(name, program, plan, call);
        };
#endif
    } else {
        operation.threadScratch = program.entry.scratchBytes;
        operation.onCpu = [name, program = std::move(program), plan = std::move(plan)](Team& team,
                                                                                       const Samples& samples) {
            plan.share(team, samples, *program.cost, [&](const Run& run, Team::Member& member) {
                EagleWorker worker{};
                worker.fairShare = member.fairShare();
                worker.scratch = member.scratch();
                worker.abandoned = reinterpret_cast<const std::uint8_t*>(&member.abandonedFlag());
                program.runHere(name, run, worker, [&member] { return member.claim(); });
            });
        };
    }
    try {
        submitWithBrackets(binder);
    } catch (FaultError& error) {
        error.outcome = std::make_shared<Outcome>(outcome);
        throw;
    }
    return outcome;
}

}  // namespace eagle::detail
