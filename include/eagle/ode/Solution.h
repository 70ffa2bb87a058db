// What a solve returns: handles to arrays on the device.
#pragma once

#include <eagle/ode/EventLog.h>
#include <eagle/ode/detail/Numbers.h>
#include <eagle/run/RunOptions.h>

namespace eagle::ode {

/// How each sample of a solve ended. `steps` counts trials, and is the sum of `accepted` and `rejected`; an empty span
/// takes one. `status` is one of these:
///
/// - Done: `time` is exactly `to`.
/// - NonFinite: the starting state, its slope or the sample's span is NaN or infinite; or so is every trial, however
///   short; or nothing ended an infinite span. Slopes within a thousandth of the type's largest number can overflow a
///   trial.
/// - StepTooSmall: the step fell below 8 rounding errors of t, as at a blow-up; or the tolerance is below the rounding
///   error of y; or events piled up; or the solution of the constraints ended, as at a fold, or jumped at a time that
///   was not declared.
/// - StepLimit: `maxSteps` was too few. The system may be stiff.
/// - SlopeJumped: the next step has a jump in the slope or the noise that would spoil the derivatives of a state of
///   Duals; or an event's function has jumped through zero.
/// - Chattering: a switch was crossed endlessly.
/// - Inconsistent: the start misses the constraints by more than ten tolerances, their index is above 1, or they have
///   no solution after a switch or an action. A start on a switch time counts as being after that switch.
/// - WrongPattern: the derivatives show a dependence for which `dependsOn` left the solver no entry.
/// - Stopped, or a status of your own: an event, a schedule or a stop rule ended the sample.
/// - Cancelled: the solve was cancelled through its Progress.
template <class Real> struct Solution : Outcome {
    Array<double> time;             ///< the time of the state left in y, which is always an accepted one
    Array<std::uint32_t> accepted;  ///< how many of each sample's trials were accepted
    Array<std::uint32_t> rejected;  ///< how many were rejected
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
    /// The solver makes one; a program has no need to.
    explicit SavedSolution(const detail::AnySolution& any)
        : Solution<detail::RealOf<State>>(any.typed<detail::RealOf<State>>()),
          savedCount(any.savedCount),
          logs(any.logs.begin(), any.logs.end()),
          states_(any.states) {}

    /// The states at output time k. A sample has NaN where none of its accepted steps covered that time: outside its
    /// span, after it ended, and also at `from` if it accepted no step. Throws if there is no such output time.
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
