// What runUntilDone tells its schedulers, beside the job.
#pragma once

#include <eagle/core/Status.h>

namespace eagle::detail {

/// In host memory, where another thread reads and writes it while the run goes on.
struct Signals {
    unsigned long long finished;
    unsigned cancelled;
};

struct Run {
    stl::size_t length;
    stl::uint32_t maxSteps;
    stl::uint32_t* steps;
    Status* status;
    Signals* signals;  // null if nobody watches
};

/// A run's scratch on a GPU. All zero at the start.
struct GpuCounters {
    unsigned long long claimed;
    unsigned long long finished;
    unsigned publishing;
    unsigned blocksDone;
};

/// How the GPU scheduler spends its time. No setting changes a result.
struct GpuTuning {
    unsigned shortestBurst;  // steps between a warp's refills
    unsigned longestBurst;
    unsigned idleLanes;  // bursts shorten when more lanes than this end in one, and lengthen when none does
    unsigned packBurst;  // steps between packings, once the queue is dry
    unsigned claimAhead;  // samples that a warp claims beyond its need, while plenty are left
    unsigned plenty;      // in samples for each thread
};

}  // namespace eagle::detail
