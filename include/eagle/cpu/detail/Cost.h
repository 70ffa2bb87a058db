// Judges whether work is worth a team of threads, from the time that it and the team took before.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace eagle::cpu::detail {

using Nanoseconds = std::int64_t;

inline Nanoseconds now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A value that any thread may read or replace. A lost update only spoils a guess.
template <class T> class Hint {
public:
    T get() const { return value_.load(std::memory_order_relaxed); }

    void set(T value) {
        if (value != get()) value_.store(value, std::memory_order_relaxed);
    }

private:
    std::atomic<T> value_{};
};

/// Work of less than this stays on one thread, since sharing it among 16 idle cores costs about 10 µs.
inline constexpr Nanoseconds smallTime = 12'000;

/// A thread on a busy machine seldom waits longer than this for its next turn on a core.
inline constexpr Nanoseconds longestPause = 50'000'000;

/// Notices a busy machine. A parallel region ends only when each of its threads has had a core, which then takes
/// milliseconds.
class Oversubscription {
public:
    /// The longest work that had better stay on one thread.
    Nanoseconds aloneTime(Nanoseconds time) const { return time < until_.get() ? crowdedTime : smallTime; }

    /// A region ended at `time`, and took `loss` longer than one thread would have; that is negative for a gain.
    void note(Nanoseconds loss, Nanoseconds time) {
        const Nanoseconds debt = debt_.get();
        if (loss < shortestStall) {
            debt_.set(std::max<Nanoseconds>(debt - debt / 64 + std::min<Nanoseconds>(loss, 0) / 2, 0));
            return;
        }
        // An idle machine stalls now and then too, so it takes three stalls that no gains have made up for.
        debt_.set(std::min(debt + std::min(loss, stall), 3 * stall));
        if (debt_.get() > 2 * stall) until_.set(time + std::min(loss * restPerStall, longestRest));
    }

private:
    static constexpr Nanoseconds shortestStall = 500'000;  // waking a thread on an idle core takes a tenth of this
    static constexpr Nanoseconds stall = 2'000'000;        // about one turn of Linux's scheduler
    static constexpr Nanoseconds crowdedTime = 1'000'000;
    static constexpr Nanoseconds restPerStall = 32;  // so that trying the team again wastes 3% of the time
    static constexpr Nanoseconds longestRest = 1'000'000'000;

    Hint<Nanoseconds> debt_;
    Hint<Nanoseconds> until_;
};

inline Oversubscription oversubscription;

/// What is known about the time that one body takes. A body may cost anything, and a sample cannot be handed over once
/// begun, so unknown work goes to the team.
class Cost {
public:
    /// Whether `count` samples should start on the calling thread, which may spend `allowed` on them.
    bool isSmall(std::size_t count, Nanoseconds allowed) const {
        const double each = sampleTime_.get();
        return each > 0 && each * count <= allowed && (allowed > smallTime || !distrusts(count));
    }

    /// Whether one long pause may be put down to the thread's having lost its core. That is seldom so twice running.
    bool excuses(Nanoseconds pause) const { return pause < longestPause && !wasLate_.get(); }

    /// The calling thread took `time` for `done` of `count` samples.
    void noteAlone(std::size_t done, std::size_t count, Nanoseconds time, Nanoseconds allowed) {
        const bool late = time > allowed;
        const bool excused = late && done == count && excuses(time);
        wasLate_.set(excused);
        if (excused) return;
        sampleTime_.set(static_cast<double>(time + 1) / done);
        if (!late) return;
        misjudged_.set(count);
        patience_.set(runsBetweenTries);
    }

    /// A team took `total`, summed over its `threads`.
    void noteShared(std::size_t count, Nanoseconds total, int threads) {
        if (distrusts(count)) patience_.set(patience_.get() - 1);
        // Work that the team finished quickly may be small, or well shared. Only a try on one thread tells.
        const bool deservesTry = total < smallTime * threads && !distrusts(count);
        sampleTime_.set(static_cast<double>(deservesTry ? std::min(total + 1, smallTime - 1) : total + 1) / count);
    }

private:
    static constexpr int runsBetweenTries = 100;

    bool distrusts(std::size_t count) const { return patience_.get() > 0 && count > misjudged_.get() / 2; }

    Hint<double> sampleTime_;      // nanoseconds of one thread, or 0 if unknown
    Hint<std::size_t> misjudged_;  // the count that last seemed small, and was not
    Hint<int> patience_;           // shared runs until such a count may seem small again
    Hint<bool> wasLate_;
};

/// One for each type of work.
template <class Work> Cost& costOf() {
    static Cost cost;
    return cost;
}

}  // namespace eagle::cpu::detail
