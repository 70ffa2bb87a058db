// The side of a run that is the same for every body: its results, its signals, and how threads share it.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/run/RunOptions.h>

namespace eagle::detail {

inline void checkMaxSteps(const char* operation, std::int64_t maxSteps) {
    if (maxSteps < 1 || maxSteps > UINT32_MAX) {
        fail(operation, "maxSteps is ", maxSteps, "; it must be from 1 to ", UINT32_MAX);
    }
}

inline LimitAlarm alarmFor(Binder& binder, const MaxSteps& maxSteps) {
    if (maxSteps.isChosen()) return {};
    return {binder.faults(), binder.operation.name, binder.operation.stepLimitAdvice};
}

/// It points into memory that its operation keeps alive.
struct RunPlan {
    Run run{};
    std::size_t mostLanes = 0;
    std::vector<std::span<std::byte>> results;  // to zero, if not all samples are covered

    /// Adds a run's memory to an operation whose columns are bound.
    Outcome prepare(Binder& binder, const RunOptions& options) {
        // The scratch, step counts and statuses share one allocation, as each costs microseconds on a GPU.
        constexpr std::size_t scratchBytes = 256;
        constexpr std::size_t sampleBytes = sizeof(std::uint32_t) + sizeof(Status);
        Operation& operation = binder.operation;
        checkMaxSteps(operation.name, options.maxSteps);
        const std::size_t length = binder.length();
        const Buffer block = binder.newResult(length + scratchBytes / sampleBytes + 1, sampleBytes);
        const Outcome outcome{slice<Status>(block, scratchBytes + length * sizeof(std::uint32_t), length),
                              slice<std::uint32_t>(block, scratchBytes, length)};
        run = {.maxSteps = static_cast<std::uint32_t>(options.maxSteps),
               .samples = {length},
               .steps = outcome.steps.data(),
               .status = outcome.status.data(),
               .counters = static_cast<GpuCounters*>(block.memory.get()),
               .alarm = alarmFor(binder, options.maxSteps)};
        results = std::move(binder.results);
        mostLanes = binder.mostLanes;
        if (options.progress) {
            const auto signals = signalsFor(operation.name, *options.progress, binder.device(), length);
            operation.sharedWithHost.push_back(signals);
            operation.touch(signals, sizeof(Signals), true);
            run.signals = signals.get();
        }
        return outcome;
    }

    /// Calls `work(run, member)` on each thread.
    template <class Work>
    void share(cpu::detail::Team& team, const Samples& samples, cpu::detail::Cost& cost, const Work& work) const {
        constexpr std::size_t pieces = 1024;
        constexpr std::size_t largestChunk = 512;
        const std::size_t count = samples.count();
        if (count != run.samples.length) {
            for (const auto& result : results) std::fill(result.begin(), result.end(), std::byte{0});
        }
        if (run.signals != nullptr) {
            std::atomic_ref(run.signals->finished).store(0, std::memory_order_relaxed);
            std::atomic_ref(run.signals->total).store(count, std::memory_order_relaxed);
        }
        const std::size_t chunk = cpu::detail::chunkSize(count, pieces, 1, largestChunk);
        Run covered = run;
        covered.samples = samples;
        team.share({0, count}, chunk, [&](cpu::detail::Team::Member& member) { work(covered, member); }, cost);
        if (run.alarm.isSet() && anyAtLimit()) run.alarm.raise(Fault::Kind::SampleUnfinished, run.maxSteps);
    }

private:
    /// A body may also return StepLimit itself, after fewer steps.
    bool anyAtLimit() const {
        const std::string_view statuses(reinterpret_cast<const char*>(run.status), run.samples.length);
        constexpr auto atLimit = static_cast<char>(Status::StepLimit);
        for (auto k = statuses.find(atLimit); k != std::string_view::npos; k = statuses.find(atLimit, k + 1)) {
            if (run.steps[k] == run.maxSteps) return true;
        }
        return false;
    }
};

}  // namespace eagle::detail
