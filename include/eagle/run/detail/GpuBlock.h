// What the warps of one block of the GPU scheduler share, and the block's line to a watching host thread.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/run/detail/Run.h>

namespace eagle::detail::inline EAGLE_ABI {

inline constexpr unsigned lanesPerWarp = 32;
inline constexpr unsigned wholeWarp = ~0U;

/// Lives in shared memory. Only thread 0 talks to the host, about once a millisecond.
class GpuBlock {
public:
    static constexpr unsigned dry = 1;
    static constexpr unsigned cancelled = 2;

    // Lanes that have entered and left the buffer during a packing.
    unsigned given;
    unsigned taken;

    /// The whole block calls this together, first.
    __device__ void start(const Run& run) {
        if (threadIdx.x == 0) {
            given = taken = finished_ = 0;
            news_ = gridDim.x * blockDim.x >= run.length ? dry : 0;
            if (run.signals != nullptr) listen(run.signals);
        }
        __syncthreads();
    }

    __device__ void tell(unsigned news) { atomicOr(&news_, news); }
    __device__ void countFinished() { atomicAdd(&finished_, 1); }

    /// What any warp has told so far. A whole warp calls this together.
    __device__ unsigned news(const Run& run, GpuCounters* counters) {
        if (run.signals != nullptr && threadIdx.x == 0 && clock64() > nextCall_) {
            listen(run.signals);
            publish(run.signals, counters);
        }
        return __shfl_sync(wholeWarp, threadIdx.x % lanesPerWarp == 0 ? atomicOr(&news_, 0) : 0, 0);
    }

    /// Called after the block's last barrier. The last block to get here publishes the exact count.
    __device__ void finish(const Run& run, GpuCounters* counters) {
        if (run.signals == nullptr || threadIdx.x != 0) return;
        atomicAdd(&counters->finished, finished_);
        __threadfence();
        if (atomicAdd(&counters->blocksDone, 1) == gridDim.x - 1) write(run.signals, counters);
    }

private:
    static constexpr long long cyclesBetweenCalls = 2'000'000;

    __device__ void listen(volatile Signals* signals) {
        if (signals->cancelled != 0) tell(cancelled);
        nextCall_ = clock64() + cyclesBetweenCalls;
    }

    /// One block writes at a time, so that the host never sees the count fall.
    __device__ void publish(Signals* signals, GpuCounters* counters) {
        atomicAdd(&counters->finished, atomicExch(&finished_, 0));
        if (atomicExch(&counters->publishing, 1) != 0) return;
        write(signals, counters);
        atomicExch(&counters->publishing, 0);
    }

    __device__ static void write(volatile Signals* signals, GpuCounters* counters) {
        __threadfence();
        signals->finished = atomicAdd(&counters->finished, 0);
        __threadfence_system();
    }

    unsigned news_;
    unsigned finished_;  // not yet published
    long long nextCall_;
};

}  // namespace eagle::detail::inline EAGLE_ABI
