// Steps each sample until it says that it is done. Samples that have ended cost nothing.
#pragma once

#include <eagle/run/Progress.h>
#include <eagle/run/detail/CpuScheduler.h>
#include <eagle/run/detail/MakeJob.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuLaunch.h>
#include <eagle/run/detail/GpuScheduler.h>
#include <eagle/run/detail/ZeroKernel.h>
#endif

#include <optional>

namespace eagle {

struct RunOptions {
    std::int64_t maxSteps = 1'000'000;  ///< for each sample; from 1 to 4,294,967,295
    std::optional<Progress> progress = std::nullopt;
};

/// How each sample ended. One that the call did not cover is Running, after no steps.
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

/// A run's scratch, step counts and statuses. They share one allocation, as each costs microseconds on a GPU.
struct RunMemory {
    RunMemory(Binder& binder, std::size_t length)
        : block(binder.allocate(length + scratchBytes / sampleBytes + 1, sampleBytes)),
          outcome{part<Status>(scratchBytes + length * sizeof(std::uint32_t), length),
                  part<std::uint32_t>(scratchBytes, length)} {
        binder.operation.touch(block.memory, block.bytes, true);
        binder.results.emplace_back(static_cast<std::byte*>(block.memory.get()), block.bytes);
    }

    GpuCounters* counters() const { return static_cast<GpuCounters*>(block.memory.get()); }

    Buffer block;
    Outcome outcome;

private:
    static constexpr std::size_t scratchBytes = 256;
    static constexpr std::size_t sampleBytes = sizeof(std::uint32_t) + sizeof(Status);

    template <class T> Array<T> part(std::size_t offset, std::size_t length) const {
        void* start = static_cast<std::byte*>(block.memory.get()) + offset;
        return Handles::wrap<Array<T>>({block.device, {block.memory, start}, length, length * sizeof(T)});
    }
};

inline namespace EAGLE_ABI {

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
    const char* name = binder.operation.name;
    checkMaxSteps(name, options.maxSteps);
    using Job = JobFor<Body, Columns...>;
    const Job job = makeJob(binder, body, columns...);
    using Verdict = decltype(job.template call<1>(std::declval<typename Job::template State<1>&>()));
    static_assert(std::is_integral_v<Verdict> || isStatus<Verdict>,
                  "runUntilDone's body returns whether its sample is done, or an eagle::Status");

    const std::size_t length = binder.length();
    const RunMemory memory(binder, length);
    const Outcome& outcome = memory.outcome;
    const auto signals = options.progress ? watch(name, *options.progress, binder.device(), length) : nullptr;
    const Run run{{length},
                  static_cast<std::uint32_t>(options.maxSteps),
                  outcome.steps.data(),
                  outcome.status.data(),
                  signals.get()};

    Operation& operation = binder.operation;
    if (signals) {
        operation.sharedWithHost.push_back(signals);
        operation.touch(signals, sizeof(Signals), true);
    }
    operation.threadScratch = cpuScratch<Job>;
    operation.onCpu = [job, run, results = binder.results](cpu::detail::Team& team, const Samples& samples) {
        if (samples.count() != run.samples.length) {
            for (const auto& result : results) std::fill(result.begin(), result.end(), std::byte{0});
        }
        runOnCpu(job, run.over(samples), team);
    };
#if EAGLE_GPU_CODE
    operation.onGpu = [name, job, run, results = binder.results, counters = memory.counters()](const GpuCall& call) {
        const bool partial = call.samples != run.samples;
        if (partial) zeroOnGpu<uint4>(name, results, call);
        const Kernel kernel(name, reinterpret_cast<const void*>(&runKernel<Job>));
        launchRun(kernel, job, run.over(call.samples), counters, call.stream, partial);
    };
#endif
    binder.submit();
    return outcome;
}

}  // namespace EAGLE_ABI
}  // namespace detail

inline namespace EAGLE_ABI {

/// Calls `body` on each sample's values until it returns true or a Status other than Running, and stores what it wrote.
/// On a GPU the work is queued; on a CPU it has finished on return.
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

}  // namespace EAGLE_ABI
}  // namespace eagle
