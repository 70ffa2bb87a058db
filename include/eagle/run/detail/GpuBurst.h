// How many steps a warp of the GPU scheduler takes before it sees to its idle lanes. No length changes a result.
//
// The kernel sets the length of its own bursts, so the host need know nothing of a body's cost. A warp times each
// burst, and seeks the length at which its idle lanes waste as much as a refill costs. Between packings, bursts grow
// while few of the samples end in each.
#pragma once

#include <eagle/run/detail/GpuBlock.h>

namespace eagle::detail::inline EAGLE_ABI {

/// A long burst wastes the time of the lanes that end early, and a short one wastes refills or packings. The constants
/// were measured on an H100, where halving or doubling one costs no benchmark as much as 10%.
template <class Lane, unsigned Stride> class GpuBurst {
public:
    /// A cancellation takes up to two bursts to reach every warp, so those of a watched run are shorter, unless
    /// its step is light.
    __device__ explicit GpuBurst(bool watched) : longest_(watched && Stride == 1 ? 128 : 1024) {}

    /// A multiple of the stride, which is how many steps the body takes at a time. Every lane then closes its burst
    /// with up to one stride of single steps, so those that end cost no extra time.
    __device__ unsigned steps() const { return (steps_ + Stride - 1) / Stride * Stride; }

    __device__ void start() { started_ = now(); }

    /// The two wastes sum to least where they are equal, and the clock tells the first, whatever the body. A quarter of
    /// a lane always counts as idle, which bounds a burst's time.
    __device__ void beforeRefill(unsigned idleLanes) {
        const bool wasteful = (4 * idleLanes + 1) * ((now() - started_) / 128) > refillCost * blockDim.x / lanesPerWarp;
        steps_ = wasteful ? steps_ - (steps_ + 6) / 8 : ::min(steps_ + steps_ / 8 + 1, longest_);
    }

    /// Bursts grow while few of the block's samples end in each. A single row has nothing to gain from short ones.
    __device__ void afterPacking(unsigned survivors) {
        if (survivors <= lanesPerRow) {
            steps_ = longest_;
        } else if (survivors_ == 0) {
            steps_ = firstPackedSteps;
        } else if (fewIsOneIn * survivors > (fewIsOneIn - 1) * survivors_) {
            steps_ = ::min(2 * steps_, longest_);
        }
        survivors_ = survivors;
    }

private:
    static constexpr unsigned firstSteps = 16;

    // A body with a stride has a light step, so a packing costs it more steps, and it packs less often.
    static constexpr unsigned firstPackedSteps = Stride > 1 ? 64 : 32;
    static constexpr unsigned fewIsOneIn = Stride > 1 ? 16 : 8;

    // In cycles, for a warp. It grows with what a refill loads and stores.
    static constexpr unsigned refillCost = 40 + 3 * sizeof(Lane) / 5;

    __device__ static unsigned now() { return static_cast<unsigned>(clock()); }

    unsigned longest_;
    unsigned steps_ = firstSteps;
    unsigned started_ = 0;
    unsigned survivors_ = 0;  // of the last packing
};

}  // namespace eagle::detail::inline EAGLE_ABI
