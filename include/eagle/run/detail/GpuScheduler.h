// runUntilDone on a GPU. One resident block on each multiprocessor keeps a sample in each thread's registers. A warp
// steps in bursts, and between them gives its idle lanes new samples. Once there are none, the block packs its
// survivors into as few warps as can hold them.
#pragma once

#include <eagle/run/detail/GpuBurst.h>
#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

/// All that a thread knows of its sample.
template <class Job> struct GpuLane {
    typename Job::template State<1> state;
    stl::size_t sample;
    stl::uint32_t steps;
};

/// Makes the optimiser take a value for a new one. It costs no instruction.
template <class T> __device__ void disguise([[maybe_unused]] T& value) {
    EAGLE_UNROLL
    for (int k = 0; k < componentCount<T>; ++k) {
        if constexpr (stl::is_same_v<Component<T>, double>) asm volatile("" : "+d"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, unsigned>) asm volatile("" : "+r"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, float>) asm volatile("" : "+f"(component(value, k)));
    }
}

/// A sample for each idle lane of a warp, by one atomic, whose answer is not awaited until `place()`. The whole warp
/// uses it together.
struct GpuClaim {
    unsigned idle;
    stl::size_t first = 0;

    /// `threadIdx.y` is zero, but ptxas does not know, and so adds no code to merge the lanes' atomics.
    __device__ void send(GpuCounters* counters) {
        if (threadIdx.x % lanesPerWarp == 0) first = atomicAdd(&counters->claimed + threadIdx.y, __popc(idle));
    }

    /// In the queue. If any lane, idle or not, gets a place beyond the last sample, the queue is dry.
    __device__ stl::size_t place() const {
        const unsigned lowerLanes = (1U << threadIdx.x % lanesPerWarp) - 1;
        return __shfl_sync(wholeWarp, first, 0) + (threadsInGrid() + __popc(idle & lowerLanes));
    }
};

/// Moves live lanes from the block's upper warps into idle lanes of its lower ones, as many as shared memory holds.
/// The whole block calls it together. Returns how many lanes are live.
template <class Lane> __device__ unsigned packLanes(Lane& lane, bool& live, GpuBlock& block) {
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
    return survivors;
}

/// `left-- != 0` in one instruction, where the compiler takes two.
__device__ inline bool countDown(unsigned& left) {
    unsigned carry = 0;
    asm("{add.cc.u32 %0, %0, -1; addc.u32 %1, 0, 0;}" : "+r"(left), "=r"(carry));
    return carry != 0;
}

/// Steps a lane until it ends, or `left` has been counted down past zero. This is the body's only call site: a second
/// compiled copy might round differently.
template <class Job>
__device__ Status stepLane(const Job& job, typename Job::template State<1>& state, unsigned& left) {
    decltype(job.template call<1>(state)) result;
    unsigned goesOn = 0;

    // nvcc saves registers by computing values again from their inputs, which keeps those alive through the loop. So it
    // may not see that the read-only columns live on, which is worth 9% on the oscillators, nor why a lane goes on.
    const auto before = state;
    Job::eachReadOnly(state, before, [](auto&& copy, const auto&) { disguise(copy); });
    EAGLE_ROLLED
    do {
        result = job.template call<1>(state);
        goesOn = !hasEnded(result);
        asm("" : "+r"(goesOn));  // not volatile, or the body's loads could not leave the loop
    } while (countDown(left) & (goesOn != 0));
    Job::eachReadOnly(state, before, [](auto&& copy, const auto& original) { copy = original; });

    if constexpr (isStatus<decltype(result)>) {
        return result;
    } else {
        return goesOn != 0 ? Status::Running : Status::Done;
    }
}

/// Stores a sample that has ended, or is still running at the step limit.
template <class Job>
__device__ __forceinline__ void retire(const Job& job, const Run& run, const GpuLane<Job>& lane, Status status) {
    job.store(onlySample(lane.sample), lane.state);
    run.steps[lane.sample] = lane.steps;
    run.status[lane.sample] = status == Status::Running ? Status::StepLimit : status;
}

// 168 registers let three warps share each scheduler. A sample with more state than this would spill there.
template <class Job> inline constexpr int mostRegisters = sizeof(GpuLane<Job>) <= 144 ? 168 : 255;

/// The whole grid calls this together.
template <class Job> __device__ __forceinline__ void runOnGrid(const Job& job, const Run& run) {
    GpuCounters* const& counters = run.counters;
    __shared__ GpuBlock block;
    block.start(run, counters);

    // The first samples are dealt out a warp at a time across the blocks, so that a small batch uses the whole GPU.
    stl::size_t next =
        (threadIdx.x / lanesPerWarp * gridDim.x + blockIdx.x) * lanesPerWarp + threadIdx.x % lanesPerWarp;
    bool dry = threadsInGrid() >= block.count;
    GpuLane<Job> lane{};
    bool live = false;
    GpuBurst<GpuLane<Job>> burst(run.signals != nullptr);
    for (;;) {
        // Refill, or pack.
        const bool beyond = next >= block.count;
        if (!live && !beyond) {
            const stl::size_t sample = run.samples[next];
            lane = {job.load(onlySample(sample)), sample, 0};
            live = true;
        }
        dry |= __any_sync(wholeWarp, beyond);
        if (dry) {
            const unsigned survivors = packLanes(lane, live, block);
            if (survivors == 0) break;
            burst.afterPacking(survivors);
        } else {
            burst.afterRefill();
        }

        // Step. After a cancellation every sample still passes through, so that each gets its status.
        const bool cancelled = run.signals != nullptr && block.cancelled(run.signals, counters);
        Status status = Status::Cancelled;
        unsigned left = ::min(burst.steps(), run.maxSteps - lane.steps) - 1;
        lane.steps += left;
        disguise(left);
        if (live && !cancelled) status = stepLane(job, lane.state, left);
        __syncwarp();  // or each lane that leaves the loop early runs the stores on its own
        lane.steps -= left;
        const bool ended = live && (status != Status::Running || lane.steps == run.maxSteps);

        // Claim, and retire meanwhile.
        GpuClaim claim{__ballot_sync(wholeWarp, ended || !live)};
        if (!dry) claim.send(counters);
        if (ended) {
            detail::retire(job, run, lane, status);
            block.noteEnd(status);
            if (run.signals != nullptr && !cancelled) block.countFinished();
            live = false;
        }
        next = ~stl::size_t{0};
        if (!dry) {
            burst.beforeRefill(__popc(claim.idle));
            next = claim.place();
        }
    }
    block.finish(run, counters);
}

template <class Job>
__global__ __maxnreg__(mostRegisters<Job>) void runKernel(const __grid_constant__ KernelArguments<Job> call) {
    runOnGrid(call.arguments, call.run);
}

}  // namespace eagle::detail::inline EAGLE_ABI
