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

/// A run's scratch, step counts and statuses. They share one allocation, as each costs microseconds on a GPU.
struct RunMemory {
    RunMemory(Binder& binder, std::size_t length)
        : block(Buffer::allocate(binder.operation.name, binder.device(), length + scratchBytes / sampleBytes + 1,
                                 sampleBytes, false)),
          outcome{part<Status>(scratchBytes + length * sizeof(std::uint32_t), length),
                  part<std::uint32_t>(scratchBytes, length)} {
        binder.operation.touch(block.memory, block.bytes, true);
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

template <class Body, class... Columns>
Outcome runUntilDone(Binder& binder, const Body& body, const RunOptions& options, const Columns&... columns) {
    const char* name = binder.operation.name;
    checkMaxSteps(name, options.maxSteps);
    const auto job = makeJob(binder, body, columns...);
    using Verdict =
        decltype(job.template call<1>(std::declval<typename JobFor<Body, Columns...>::template State<1>&>()));
    static_assert(std::is_integral_v<Verdict> || isStatus<Verdict>,
                  "runUntilDone's body returns whether its sample is done, or an eagle::Status");

    const std::size_t length = binder.length();
    const RunMemory memory(binder, length);
    const Outcome& outcome = memory.outcome;
    const auto signals = options.progress ? watch(name, *options.progress, binder.device(), length) : nullptr;
    const Run run{length, static_cast<std::uint32_t>(options.maxSteps), outcome.steps.data(), outcome.status.data(),
                  signals.get()};

    binder.operation.sharedWithHost = signals;
    binder.operation.onCpu = [job, run](int threads) { runOnCpu(job, run, threads); };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [name, job, run, counters = memory.counters()](cudaStream_t stream) {
        launchRun(Kernel(name, reinterpret_cast<const void*>(&runKernel<JobFor<Body, Columns...>>)), job, run, counters,
                  stream);
    };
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
