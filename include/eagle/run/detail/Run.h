// What runUntilDone tells its schedulers, beside the job.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/data/detail/Fault.h>
#include <eagle/data/detail/Samples.h>

namespace eagle::detail {

/// In host memory, where another thread reads and writes it while the run goes on.
struct Signals {
    alignas(64) unsigned long long finished;
    unsigned long long total;
    alignas(64) unsigned cancelled;  // apart, since every thread reads it often
};

struct Run {
    Samples samples;
    stl::uint32_t maxSteps;
    stl::uint32_t* steps;
    Status* status;
    Signals* signals;    // null if nobody watches
    LimitAlarm alarm{};  // the GPU's scheduler raises it; on a CPU the host does, from the statuses

    EAGLE_HD Run over(const Samples& covered) const { return {covered, maxSteps, steps, status, signals, alarm}; }
};

/// A run's scratch on a GPU. All zero at the start.
struct GpuCounters {
    unsigned long long claimed;
    unsigned long long finished;
    unsigned calling;  // a lock on the line to the host
    unsigned heard;    // the host's latest answer
    unsigned blocksDone;
};

template <class Job> struct RunArguments {
    Job job;
    Run run;
    GpuCounters* counters;
};

}  // namespace eagle::detail
