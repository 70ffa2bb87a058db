// runUntilDone on a GPU. One resident block on each multiprocessor keeps a sample in each thread's registers. A warp
// steps in bursts, and between them gives its idle lanes new samples. Once there are none, the block packs its
// survivors into as few warps as hold them.
#pragma once

#include <eagle/run/detail/GpuBlock.h>
#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Job> struct RunArguments {
    Job job;
    Run run;
    GpuCounters* counters;
    GpuTuning tuning;
};

/// All that a thread knows of its sample.
template <class Job> struct GpuLane {
    typename Job::template State<1> state;
    stl::size_t sample;
    stl::uint32_t steps;
};

/// A warp's share of the queue of samples. All its lanes hold the same values, and call together.
class WarpQueue {
public:
    /// The first 32 samples are dealt out with no atomic, block by block, so that a small batch uses the whole GPU.
    __device__ WarpQueue() : next_((threadIdx.x / lanesPerWarp * gridDim.x + blockIdx.x) * lanesPerWarp) {}

    /// A sample for each lane in `idle`; `length` or more where none is left. Tells the block when it finds the end.
    __device__ stl::size_t take(unsigned idle, bool dry, stl::size_t length, GpuCounters* counters,
                                const GpuTuning& tuning, GpuBlock& block) {
        const unsigned wanted = __popc(idle);
        const unsigned rank = __popc(idle & ((1U << threadIdx.x % lanesPerWarp) - 1));
        stl::size_t sample = rank < held_ ? next_ + rank : length;
        if (wanted <= held_ || dry) {
            const unsigned taken = ::min(wanted, held_);
            next_ += taken;
            held_ -= taken;
            return sample;
        }

        const stl::size_t threads = gridDim.x * blockDim.x;
        const unsigned missing = wanted - held_;
        const unsigned ahead = next_ + tuning.plenty * threads < length ? tuning.claimAhead : 0;
        stl::size_t first = 0;
        if (threadIdx.x % lanesPerWarp == 0) {
            first = threads + atomicAdd(&counters->claimed, missing + ahead);
            if (first + missing + ahead >= length) block.tell(GpuBlock::dry);
        }
        first = __shfl_sync(wholeWarp, first, 0);
        if (rank >= held_) sample = first + (rank - held_);
        next_ = first + missing;
        held_ = ahead;
        return sample;
    }

private:
    stl::size_t next_;
    unsigned held_ = lanesPerWarp;
};

/// Moves live lanes from the block's upper warps into idle lanes of its lower ones, as many as shared memory holds.
/// The whole block calls it together. Returns whether any lane is live.
template <class Lane> __device__ bool packLanes(Lane& lane, bool& live, GpuBlock& block) {
    const unsigned survivors = __syncthreads_count(live);
    constexpr unsigned room = 16'384 / sizeof(Lane);
    if constexpr (room > 0) {
        __shared__ alignas(Lane) unsigned char bytes[room * sizeof(Lane)];
        Lane* const moving = reinterpret_cast<Lane*>(bytes);
        const bool upper = threadIdx.x / lanesPerWarp * lanesPerWarp >= survivors;
        if (__syncthreads_or(upper && live)) {
            if (upper && live) {
                const unsigned place = atomicAdd(&block.given, 1);
                if (place < room) moving[place] = lane;
                live = place >= room;
            }
            __syncthreads();
            if (!upper && !live) {
                const unsigned place = atomicAdd(&block.taken, 1);
                live = place < ::min(block.given, room);
                if (live) lane = moving[place];
            }
            __syncthreads();
            if (threadIdx.x == 0) block.given = block.taken = 0;
        }
    }
    return survivors > 0;
}

/// Steps a lane at most `burst` times. This is the body's only call site: a second compiled copy might round
/// differently.
template <class Job> __device__ Status stepLane(const Job& job, GpuLane<Job>& lane, unsigned burst, unsigned maxSteps) {
    const unsigned stop = lane.steps + ::min(burst, maxSteps - lane.steps);
    decltype(job.template call<1>(lane.state)) verdict;
    EAGLE_ROLLED
    do {
        verdict = job.template call<1>(lane.state);
    } while ((++lane.steps != stop) & !hasEnded(verdict));

    if (!hasEnded(verdict)) return lane.steps == maxSteps ? Status::StepLimit : Status::Running;
    if constexpr (isStatus<decltype(verdict)>) {
        return verdict;
    } else {
        return Status::Done;
    }
}

// 168 registers let three warps share each scheduler. A sample with more state than this would spill there.
template <class Job> inline constexpr int mostRegisters = sizeof(GpuLane<Job>) <= 128 ? 168 : 255;

template <class Job>
__global__ __maxnreg__(mostRegisters<Job>) void runKernel(const __grid_constant__ RunArguments<Job> arguments) {
    const auto& [job, run, counters, tuning] = arguments;
    __shared__ GpuBlock block;
    block.start(run);

    WarpQueue queue;
    GpuLane<Job> lane{};
    bool live = false;
    unsigned burst = tuning.shortestBurst;
    for (;;) {
        const unsigned news = block.news(run, counters);
        const bool dry = (news & GpuBlock::dry) != 0;

        // Refill, and aim the next burst at a few idle lanes: more waste steps, and fewer waste refills.
        const unsigned idle = __ballot_sync(wholeWarp, !live);
        if (idle != 0) {
            const stl::size_t sample = queue.take(idle, dry, run.length, counters, tuning, block);
            if (!live && sample < run.length) {
                lane = {job.load(onlySample(sample)), sample, 0};
                live = true;
            }
            if (__popc(idle) > tuning.idleLanes) burst = ::max(burst - burst / 4 - 1, tuning.shortestBurst);
        } else {
            burst = ::min(burst + burst / 2 + 1, tuning.longestBurst);
        }

        if (dry && !packLanes(lane, live, block)) break;

        // Step, and retire. After a cancellation every sample still passes through, so that each gets its status.
        if (live) {
            const Status status = (news & GpuBlock::cancelled) != 0
                                      ? Status::Cancelled
                                      : stepLane(job, lane, dry ? tuning.packBurst : burst, run.maxSteps);
            if (status != Status::Running) {
                job.store(onlySample(lane.sample), lane.state);
                run.steps[lane.sample] = lane.steps;
                run.status[lane.sample] = status;
                if (run.signals != nullptr && (news & GpuBlock::cancelled) == 0) block.countFinished();
                live = false;
            }
        }
    }
    block.finish(run, counters);
}

}  // namespace eagle::detail::inline EAGLE_ABI
