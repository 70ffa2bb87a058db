#include "Submit.h"

#include <eagle/run/detail/RunPlan.h>

#include "FindUnfinished.h"

namespace eagle::plugin::detail {
namespace {

using cpu::detail::Range;
using cpu::detail::Team;
using eagle::detail::fail;
using eagle::detail::Operation;
using eagle::detail::Run;
using eagle::detail::RunPlan;
using eagle::detail::Samples;

EagleCall callFor(const Run& run) {
    const Samples& samples = run.samples;
    return {sizeof(EagleCall),
            run.maxSteps,
            samples.length,
            samples.limit,
            samples.indices,
            samples.listed,
            run.steps,
            reinterpret_cast<std::uint8_t*>(run.status),
            run.signals,
            0,
            nullptr,
            {},
            run.alarm.faults.taken,
            run.alarm.faults.record,
            run.alarm.operation,
            run.alarm.advice};
}

EagleCall callFor(const Samples& samples) { return callFor(Run{samples, 0, nullptr, nullptr, nullptr}); }

const EagleProgram& programOf(const Invocation& invocation) {
    const Code& code = *invocation.code;
    if (!code.cpu) fail(code.name, "it has no code for the CPU");
    return invocation.isStart ? *code.cpu->entry().start : *code.cpu->entry().body;
}

cpu::detail::Cost& costOf(const Invocation& invocation) { return invocation.code->costs[invocation.isStart ? 1 : 0]; }

/// Calls the program on this thread, and throws what it threw. `claim()` gives its next samples.
template <class Claim>
void runHere(const Invocation& invocation, const EagleCall& call, EagleWorker worker, Claim claim) {
    struct Context {
        Claim claim;
        std::optional<std::string> failure;
    } context{claim, {}};
    worker.size = sizeof worker;
    worker.thread = omp_get_thread_num();
    worker.context = &context;
    worker.claim = [](void* own) noexcept {
        const Range range = static_cast<Context*>(own)->claim();
        return EagleRange{range.begin, range.end};
    };
    worker.fail = [](void* own, const char* message) noexcept { static_cast<Context*>(own)->failure = message; };
    programOf(invocation).run(&call, invocation.slots.data(), &worker);
    if (context.failure) fail(invocation.code->name, *context.failure);
}

#if EAGLE_CUDA
using eagle::detail::GpuCall;
using eagle::detail::Kernel;

/// How much of an EagleCall comes before the slots.
std::size_t callBytes(const Code& code) {
    return code.abi() == 1 ? offsetof(EagleCall, faultTaken) : sizeof(EagleCall);
}

const Kernel& kernelFor(Binder& binder, const Invocation& invocation, const char* name) {
    constexpr std::size_t mostBytes = 32'764;  // of a kernel's arguments
    const Code& code = *invocation.code;
    if (code.gpu.empty()) {
        fail(code.name, "it has no GPU code, so it cannot run on ", binder.device().description(),
             ". Build it again where nvcc is installed, or use the CPU");
    }
    if (callBytes(code) + invocation.slots.size() * sizeof(std::uint64_t) > mostBytes) {
        fail(code.name, "its columns need more than the ", mostBytes, " bytes that a GPU kernel takes");
    }
    return code.gpu.kernel(code.name.c_str(), binder.device(), name);
}

std::vector<std::uint64_t> blockOf(EagleCall call, const Invocation& invocation) {
    const std::vector<std::uint64_t>& slots = invocation.slots;
    call.size = callBytes(*invocation.code);
    std::vector<std::uint64_t> block(call.size / sizeof(std::uint64_t) + slots.size());
    std::memcpy(block.data(), &call, call.size);
    std::copy_backward(slots.begin(), slots.end(), block.end());
    return block;
}
#endif

}  // namespace

void submitOnce(Binder& binder, Invocation invocation, const std::optional<Progress>& progress) {
    Operation& operation = binder.operation;
    operation.sharedWithHost.push_back(invocation.code);
    if (!binder.device().isCuda() && binder.records()) {  // a pipeline runs several nodes on one range in turn
        operation.lanes = programOf(invocation).lanes;
        operation.onRange = [invocation = std::move(invocation), progress](const Samples& samples, Range range) {
            if (progress && progress->cancelled()) return;
            runHere(invocation, callFor(samples), {}, [&range] { return std::exchange(range, {}); });
        };
    } else if (!binder.device().isCuda()) {  // each thread crosses the boundary only once
        operation.onCpu = [invocation = std::move(invocation), progress](Team& team, const Samples& samples) {
            const std::size_t count = samples.count();
            team.share(
                {0, count}, cpu::detail::chunkForBody(count, programOf(invocation).lanes),
                [&](Team::Member& member) {
                    runHere(invocation, callFor(samples), {},
                            [&] { return progress && progress->cancelled() ? Range{} : member.claim(); });
                },
                costOf(invocation));
        };
    } else {
#if EAGLE_CUDA
        const Kernel& kernel = kernelFor(binder, invocation, invocation.isStart ? "eagle_start" : "eagle_once");
        operation.onGpu = [&kernel, invocation = std::move(invocation)](const GpuCall& where) {
            const eagle::detail::LaunchShape shape = kernel.elementWise(where.samples);
            EagleCall call = callFor(where.samples);
            call.threads = shape.blocks * shape.threads;
            kernel.launchBody(shape, blockOf(call, invocation).data(), where);
        };
#endif
    }
    binder.submit();
}

Outcome submitUntilDone(Binder& binder, Invocation invocation, const RunOptions& options) {
    RunPlan plan;
    const Outcome outcome = plan.prepare(binder, options);
    Operation& operation = binder.operation;
    operation.sharedWithHost.push_back(invocation.code);
    if (!binder.device().isCuda()) {
        operation.threadScratch = programOf(invocation).scratchBytes;
        operation.onCpu = [plan = std::move(plan), invocation = std::move(invocation)](Team& team,
                                                                                       const Samples& samples) {
            plan.share(
                team, samples,
                [&](const Run& run, Team::Member& member, std::size_t fairShare) {
                    EagleWorker worker{};
                    worker.fairShare = fairShare;
                    worker.scratch = member.scratch();
                    worker.abandoned = reinterpret_cast<const std::uint8_t*>(&member.abandonedFlag());
                    runHere(invocation, callFor(run), worker, [&member] { return member.claim(); });
                },
                costOf(invocation));
        };
    } else {
#if EAGLE_CUDA
        const Kernel& kernel = kernelFor(binder, invocation, "eagle_until_done");
        const bool needsCheck = plan.run.alarm.isSet() && invocation.code->abi() == 1;
        const Kernel* const check = needsCheck ? &findUnfinishedKernel(binder.device()) : nullptr;
        operation.onGpu = [&kernel, check, plan = std::move(plan),
                           invocation = std::move(invocation)](const GpuCall& where) {
            const bool partial = where.samples != plan.run.samples;
            for (const std::span<std::byte> result : plan.results) {
                if (!partial || result.empty()) continue;
                cuda::detail::check(cudaMemsetAsync(result.data(), 0, result.size(), where.stream), kernel.operation());
            }
            const Run run = plan.run.over(where.samples);
            EagleCall call = callFor(run);
            call.counters = plan.counters;
            launchRun(kernel, blockOf(call, invocation).data(), run, plan.counters, where.stream, partial);
            if (check == nullptr) return;
            const FindUnfinished search{run.status, run.steps, plan.run.samples.length, run.maxSteps, run.alarm};
            check->launch(check->covering({search.length}), &search, where.stream);
        };
#endif
    }
    try {
        binder.submit();
    } catch (eagle::detail::FaultError& error) {
        error.outcome = std::make_shared<Outcome>(outcome);
        throw;
    }
    return outcome;
}

}  // namespace eagle::plugin::detail
