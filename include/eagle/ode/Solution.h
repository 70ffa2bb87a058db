// What a solve returns: handles to arrays on the device.
#pragma once

#include <eagle/ode/EventLog.h>
#include <eagle/ode/detail/Numbers.h>
#include <eagle/run/RunOptions.h>

namespace eagle::ode {

/// How each sample ended. `steps` counts trials, and is the sum of `accepted` and `rejected`.
template <class Real> struct Solution : Outcome {
    Array<double> time;  ///< the time of the state left in y
    Array<std::uint32_t> accepted;
    Array<std::uint32_t> rejected;
};

namespace detail {

/// An array of states for each output time, in rising order of time, or in the order of saveEachAt.
struct SavedStates {
    eagle::detail::Buffer buffer;
    std::size_t count;
    bool reversed;  // whether saveAt falls
};

using LogStores = std::vector<std::shared_ptr<eagle::detail::RecordStore>>;

/// A solution whose types are known only at run time.
struct AnySolution {
    Outcome outcome;
    eagle::detail::Buffer time;  // of doubles, save for a plugin whose description has another timeType
    Array<std::uint32_t> accepted;
    Array<std::uint32_t> rejected;
    Array<std::uint32_t> savedCount;
    SavedStates states;
    LogStores logs;

    template <class Real> Solution<Real> typed() const {
        return {outcome, eagle::detail::Handles::wrap<Array<double>>(time), accepted, rejected};
    }
};

}  // namespace detail

/// A solution with the states at the output times, and with its logs. `Seen` is what an observer saves.
template <class State, class Seen = State> class SavedSolution : public Solution<detail::RealOf<State>> {
public:
    explicit SavedSolution(const detail::AnySolution& any)
        : Solution<detail::RealOf<State>>(any.typed<detail::RealOf<State>>()),
          savedCount(any.savedCount),
          logs(any.logs.begin(), any.logs.end()),
          states_(any.states) {}

    /// The states at output time k. A sample has NaN where none of its accepted steps covered that time.
    Array<Seen> saved(std::size_t k) const {
        if (k >= states_.count) {
            eagle::detail::fail("Solution::saved", "there is no output ", k, ", since the solve has ", states_.count,
                                " output times");
        }
        const std::size_t row = states_.reversed ? states_.count - 1 - k : k;
        return eagle::detail::slice<Seen>(states_.buffer, row * savedCount.size() * sizeof(Seen), savedCount.size());
    }

    Array<std::uint32_t> savedCount;    ///< how many of the times each sample was at
    std::vector<EventLog<State>> logs;  ///< of the logged events and schedules, from the innermost

private:
    detail::SavedStates states_;
};

}  // namespace eagle::ode
