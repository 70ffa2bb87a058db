// runUntilDone on a GPU. One resident block on each multiprocessor keeps a sample in each thread's registers. A warp
// steps in bursts, and between them gives its idle lanes new samples. Once there are none, the block packs its
// survivors into as few warps as can hold them.
#pragma once

#include <eagle/run/detail/GpuBlock.h>
#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

/// All that a thread knows of its sample.
template <class Job> struct GpuLane {
    typename Job::template State<1> state;
    stl::size_t sample;
    stl::uint32_t steps;
};

/// A sample for each lane in `idle`, by one atomic for the warp; the block's count or more where none is left. The
/// whole warp calls it together, and tells the block when it has taken the last.
__device__ inline stl::size_t claim(unsigned idle, GpuCounters* counters, GpuBlock& block) {
    const unsigned lane = threadIdx.x % lanesPerWarp;
    stl::size_t first = 0;
    if (lane == 0) {
        first = threadsInGrid() + atomicAdd(&counters->claimed, __popc(idle));
        if (first + __popc(idle) >= block.count) block.tell(GpuBlock::dry);
    }
    return __shfl_sync(wholeWarp, first, 0) + __popc(idle & ((1U << lane) - 1));
}

/// Aims a burst at leaving a few lanes idle: more would waste steps, and fewer would waste refills.
__device__ inline unsigned nextBurst(unsigned burst, unsigned idleLanes, const GpuTuning& tuning) {
    if (idleLanes == 0) return ::min(burst + burst / 2 + 1, tuning.longestBurst);
    return idleLanes > tuning.idleLanes ? ::max(burst - (burst + 3) / 4, tuning.shortestBurst) : burst;
}

/// Moves live lanes from the block's upper warps into idle lanes of its lower ones, as many as shared memory holds.
/// The whole block calls it together. Returns whether any lane is live.
template <class Lane> __device__ bool packLanes(Lane& lane, bool& live, GpuBlock& block) {
    const unsigned survivors = __syncthreads_count(live);
    constexpr unsigned room = 16'384 / sizeof(Lane);
    if constexpr (room > 0) {
        alignas(Lane) __shared__ unsigned char bytes[room * sizeof(Lane)];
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

/// Makes the optimiser take a value for a new one. It costs no instruction.
template <class T> __device__ void disguise([[maybe_unused]] T& value) {
    EAGLE_UNROLL
    for (int k = 0; k < componentCount<T>; ++k) {
        if constexpr (stl::is_same_v<Component<T>, double>) asm volatile("" : "+d"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, unsigned>) asm volatile("" : "+r"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, float>) asm volatile("" : "+f"(component(value, k)));
    }
}

/// Steps a lane at most `burst` times. This is the body's only call site: a second compiled copy might round
/// differently.
template <class Job> __device__ Status stepLane(const Job& job, GpuLane<Job>& lane, unsigned burst, unsigned maxSteps) {
    unsigned stop = lane.steps + ::min(burst, maxSteps - lane.steps);
    decltype(job.template call<1>(lane.state)) verdict;

    // nvcc saves registers by computing loop invariants again at each step, if their inputs outlive the loop. So it
    // may not see where `stop` came from, nor that the read-only columns live on. Each is worth 9% on the oscillators.
    disguise(stop);
    const auto before = lane.state;
    Job::eachReadOnly(lane.state, before, [](auto& copy, const auto&) { disguise(copy); });
    EAGLE_ROLLED
    do {
        verdict = job.template call<1>(lane.state);
    } while ((++lane.steps != stop) & !hasEnded(verdict));
    Job::eachReadOnly(lane.state, before, [](auto& copy, const auto& original) { copy = original; });

    if (!hasEnded(verdict)) return lane.steps == maxSteps ? Status::StepLimit : Status::Running;
    if constexpr (isStatus<decltype(verdict)>) {
        return verdict;
    } else {
        return Status::Done;
    }
}

// 168 registers let three warps share each scheduler. A sample with more state than this would spill there.
template <class Job> inline constexpr int mostRegisters = sizeof(GpuLane<Job>) <= 144 ? 168 : 255;

/// The whole grid calls this together.
template <class Job>
__device__ __forceinline__ void runOnGrid(const Job& job, const Run& run, GpuCounters* const& counters,
                                          const GpuTuning& tuning) {
    __shared__ GpuBlock block;
    block.start(run, counters);

    // The first samples are dealt out a warp at a time across the blocks, so that a small batch uses the whole GPU.
    stl::size_t next =
        (threadIdx.x / lanesPerWarp * gridDim.x + blockIdx.x) * lanesPerWarp + threadIdx.x % lanesPerWarp;
    GpuLane<Job> lane{};
    bool live = false;
    unsigned burst = tuning.shortestBurst;
    for (;;) {
        // Refill.
        if (!live && next < block.count) {
            const stl::size_t sample = run.samples[next];
            lane = {job.load(onlySample(sample)), sample, 0};
            live = true;
        }
        const unsigned news = block.news(run, counters);
        const bool dry = (news & GpuBlock::dry) != 0;
        const bool cancelled = (news & GpuBlock::cancelled) != 0;
        if (dry && !packLanes(lane, live, block)) break;

        // Step, and retire. After a cancellation every sample still passes through, so that each gets its status.
        Status status = Status::Cancelled;
        if (live && !cancelled) status = stepLane(job, lane, dry ? tuning.packBurst : burst, run.maxSteps);
        __syncwarp();  // or each lane that leaves the loop early runs the stores on its own
        if (live && status != Status::Running) {
            job.store(onlySample(lane.sample), lane.state);
            run.steps[lane.sample] = lane.steps;
            run.status[lane.sample] = status;
            if (run.signals != nullptr && !cancelled) block.countFinished();
            live = false;
        }

        // Claim.
        const unsigned idle = dry ? 0 : __ballot_sync(wholeWarp, !live);
        next = idle == 0 ? ~stl::size_t{0} : claim(idle, counters, block);
        burst = nextBurst(burst, __popc(idle), tuning);
    }
    block.finish(run, counters);
}

template <class Job>
__global__ __maxnreg__(mostRegisters<Job>) void runKernel(const __grid_constant__ RunArguments<Job> arguments) {
    runOnGrid(arguments.job, arguments.run, arguments.counters, arguments.tuning);
}

}  // namespace eagle::detail::inline EAGLE_ABI
