// runUntilDone on CPU threads. Each thread steps several packets in turn, which hides the latency of one packet's
// arithmetic, and gives a lane the next sample as soon as its own has ended.
//
// One wide packet in their place would spill. A packet's state lives in memory between its steps, so a body works out
// at every step what a scalar loop would hoist. With AVX-512, a mask is a bit for each lane, and the test for the end
// takes two instructions. A swap costs about 50 cycles, since no branch predictor foresees it and the pipeline drains.
#pragma once

#include <aether/detail/maths/Exact.h>
#include <eagle/run/detail/Job.h>
#include <eagle/run/detail/Run.h>

// Each traced kernel reads this file, and <algorithm>, <atomic> and <memory> would add a third to its compile time.
#include <array>
#include <bit>
#include <new>
#include <utility>

namespace eagle::detail::inline EAGLE_ABI {

/// One thread's lanes. The first `live_` hold samples; the rest of the last packet copy that packet's first lane.
template <class Job> class CpuLanes {
    static constexpr int W = Job::cpuWidth();
    using State = typename Job::template State<W>;
    using StepResult = ResultOf<Job, W>;
    using LaneBits = std::uint64_t;
    static constexpr int mostLanes = W < 8 ? 8 * W : mostLanesOfThread;
    static constexpr bool isLarge = sizeof(State) / aether::detail::registerBytes > 32;

    // Only a GPU unrolls, but every body is compiled for the CPU.
    static_assert(unrolledSteps<Job>() >= 1 && unrolledSteps<Job>() <= 32, "a body's unrolledSteps is from 1 to 32");

public:
    /// Eight packets cover the latency of a cheap step, and one word has a bit for each lane. A large state leaves the
    /// first cache to its step.
    static constexpr int capacity = isLarge ? W : mostLanes;

    CpuLanes(const Job& job, const Run& run, const EagleWorker& worker) : job_(job), run_(run), worker_(worker) {}

    void runToEnd(int lanes) {
        while (live_ < lanes && refill(live_)) ++live_;
        padLastPacket();
        while (live_ > 0 && __atomic_load_n(worker_.abandoned, __ATOMIC_RELAXED) == 0) {
            if (cancelled()) return cancelRest();
            if (tick_ == nextReview_) {
                review();
            } else {
                replace(step(), [this](int lane) { return statusOf(lane); });
            }
        }
        publish();
    }

private:
    // Steps between looks at the step limit, the cancel flag and the progress count, if no sample ends sooner.
    static constexpr std::uint64_t reviewEvery = 1024;

    /// Steps every packet until a sample ends or a review is due, and returns the lanes that ended. This is the
    /// body's only call site: a second compiled copy might round differently.
    [[gnu::noinline]] EAGLE_FLATTEN LaneBits step() {
        const InRegisters<Job> job = job_;
        const int live = live_;
        const LaneBits liveBits = ~LaneBits{0} >> (64 - live);
        const std::uint64_t due = nextReview_;
        std::uint64_t tick = tick_;
        LaneBits ended = 0;
        do {
            ended = 0;
            EAGLE_ROLLED
            for (int first = 0, packet = 0; first < live; first += W, ++packet) {
                if constexpr (W == 1) asm volatile("");  // or clang adds a vectorised copy of this loop
                const StepResult result = job.template call<W>(packets_[packet]);
                if constexpr (isStatus<StepResult>) statuses_[packet] = result;
                ended |= LaneBits{aether::detail::laneBits(Packed<bool, W>(hasEnded(result)))} << first;
            }
            ended &= liveBits;
        } while (++tick != due && ended == 0 && !cancelled());
        tick_ = tick;
        return ended;
    }

    Status statusOf(int lane) const {
        return isStatus<StepResult> ? aether::detail::getLane(statuses_[lane / W], lane % W) : Status::Done;
    }

    /// Retires these lanes. With no sample left to take its place, the last live lane moves into the gap, so that the
    /// survivors fill as few packets as they can.
    template <class StatusOf> void replace(LaneBits lanes, StatusOf status) {
        if (lanes == 0) return;
        finished_ += std::popcount(lanes);
        while (lanes != 0) {
            const int lane = 63 - std::countl_zero(lanes);  // from the top, so that a lane that moves has not ended
            lanes ^= LaneBits{1} << lane;
            retire(lane, status(lane));
            if (!refill(lane)) {
                --live_;
                put(lane, get(live_));
                samples_[lane] = samples_[live_];
                starts_[lane] = starts_[live_];
            }
        }
        padLastPacket();
    }

    /// Ends the samples at the step limit, and works out when the next one can reach it.
    void review() {
        LaneBits atLimit = 0;
        std::uint64_t oldest = tick_;
        for (int lane = 0; lane < live_; ++lane) {
            if (tick_ - starts_[lane] == run_.maxSteps) {
                atLimit |= LaneBits{1} << lane;
            } else {
                oldest = aether::min(oldest, starts_[lane]);
            }
        }
        replace(atLimit, [](int) { return Status::StepLimit; });
        nextReview_ = aether::min(oldest + run_.maxSteps, tick_ + reviewEvery);
        publish();
    }

    /// Samples not yet begun pass through a lane too, so that their outputs get their starting values.
    void cancelRest() {
        publish();
        for (int lane = 0; lane < live_; ++lane) retire(lane, Status::Cancelled);
        while (refill(0)) retire(0, Status::Cancelled);
    }

    bool refill(int lane) {
        if (claimed_.begin >= claimed_.end) {
            claimed_ = worker_.claim(worker_.context);
            if (claimed_.begin >= claimed_.end) return false;
            publish();
        }
        samples_[lane] = run_.samples[claimed_.begin++];
        starts_[lane] = tick_;
        put(lane, job_.loadInto(lane, samples_[lane]));
        return true;
    }

    void retire(int lane, Status status) {
        const std::size_t sample = samples_[lane];
        job_.store(onlySample(sample), get(lane));
        run_.steps[sample] = static_cast<std::uint32_t>(tick_ - starts_[lane]);
        run_.status[sample] = status;
    }

    void padLastPacket() {
        for (int lane = live_; lane % W != 0; ++lane) {
            auto spare = get(lane - lane % W);
            Job::markSpare(spare);
            put(lane, spare);
        }
    }

    auto get(unsigned lane) const { return Job::template getLane<W>(packets_[lane / W], lane % W); }

    void put(unsigned lane, const typename Job::template State<1>& sample) {
        Job::template setLane<W>(packets_[lane / W], lane % W, sample);
    }

    bool cancelled() const {
        return run_.signals != nullptr && __atomic_load_n(&run_.signals->cancelled, __ATOMIC_RELAXED) != 0;
    }

    void publish() {
        if (run_.signals == nullptr || finished_ == 0) return;
        __atomic_fetch_add(&run_.signals->finished, std::exchange(finished_, 0), __ATOMIC_RELAXED);
    }

    std::array<State, capacity / W> packets_{};
    std::array<Packed<Status, W>, capacity / W> statuses_{};
    std::array<std::size_t, capacity> samples_{};
    std::array<std::uint64_t, capacity> starts_{};  // the tick at which each lane's sample began
    std::uint64_t tick_ = 0;
    std::uint64_t nextReview_ = 0;
    std::uint64_t finished_ = 0;  // not yet published
    int live_ = 0;
    EagleRange claimed_{};
    const Job& job_;
    const Run run_;
    const EagleWorker& worker_;
};

/// Large samples would overflow a stack, so a thread's lanes live in its scratch.
template <class Job> inline constexpr std::size_t cpuScratch = sizeof(CpuLanes<Job>) + alignof(CpuLanes<Job>);

/// One thread's part in a run.
template <class Job> void runOnThread(const EagleCall* call, const void* job, const EagleWorker* worker) {
    using Lanes = CpuLanes<Job>;
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(worker->scratch) % alignof(Lanes);
    const struct Owner {
        Lanes* lanes;
        ~Owner() { lanes->~Lanes(); }
    } owner{new (static_cast<char*>(worker->scratch) + padding)
                Lanes(*static_cast<const Job*>(job), *reinterpret_cast<const Run*>(call), *worker)};
    owner.lanes->runToEnd(static_cast<int>(aether::min(worker->fairShare, std::size_t{Lanes::capacity})));
}

}  // namespace eagle::detail::inline EAGLE_ABI
