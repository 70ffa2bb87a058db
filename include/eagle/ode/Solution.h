// What a solve returns: handles to arrays on the device.
#pragma once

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

/// An array of states for each output time, in rising order of time.
struct SavedStates {
    eagle::detail::Buffer buffer;
    std::size_t count;
    bool reversed;  // whether saveAt falls
};

/// A solution whose types are known only at run time.
struct AnySolution {
    Outcome outcome;
    eagle::detail::Buffer time;  // of doubles, save for a plugin whose description has another timeType
    Array<std::uint32_t> accepted;
    Array<std::uint32_t> rejected;
    Array<std::uint32_t> savedCount;
    SavedStates states;

    template <class Real> Solution<Real> typed() const {
        return {outcome, eagle::detail::Handles::wrap<Array<double>>(time), accepted, rejected};
    }
};

}  // namespace detail

/// A solution with the states at the times of `saveAt`.
template <class State> class SavedSolution : public Solution<detail::RealOf<State>> {
public:
    explicit SavedSolution(const detail::AnySolution& any)
        : Solution<detail::RealOf<State>>(any.typed<detail::RealOf<State>>()),
          savedCount(any.savedCount),
          states_(any.states) {}

    /// The states at `saveAt[k]`. A sample has NaN where none of its accepted steps covered that time.
    Array<State> saved(std::size_t k) const {
        if (k >= states_.count) {
            eagle::detail::fail("Solution::saved", "there is no output ", k, ", since saveAt has ", states_.count,
                                " times");
        }
        const std::size_t row = states_.reversed ? states_.count - 1 - k : k;
        return eagle::detail::slice<State>(states_.buffer, row * savedCount.size() * sizeof(State), savedCount.size());
    }

    Array<std::uint32_t> savedCount;  ///< how many of the times each sample was at

private:
    detail::SavedStates states_;
};

}  // namespace eagle::ode
