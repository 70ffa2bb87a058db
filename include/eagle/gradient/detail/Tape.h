// Visits the passes of a loop from the last to the first, with room for only a few of their states. The others are
// worked out again from the nearest one that is kept. The places are those of Griewank's binomial rule (Optimization
// Methods and Software 1, 1992), so s states serve C(s + t, t) passes if each is repeated at most t times.
//
//     for (bool more = rewinder.goesBack(); more; more = rewinder.retreat(tape)) {
//         state = rewinder.latest(tape);
//         for (bool early = rewinder.resume(tape); early; early = rewinder.advance(tape, state)) {
//             state = pass(state, rewinder.place());
//         }
//         pullBack(state, rewinder.last());
//     }
#pragma once

#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

/// The kept states. They are apart from the Rewinder, whose members could otherwise not stay in registers.
template <int Slots, class... Values> struct Tape {
    RowOf<Values...> states[Slots];
    stl::uint32_t places[Slots];
};

template <int Slots, class... Values> EAGLE_INLINE auto startTape(const Values&... values) {
    Tape<Slots, Values...> tape;
    tape.states[0] = {{{values}...}};
    tape.places[0] = 0;
    return tape;
}

/// The lanes of a packet or a warp go together, as if all had the most passes that any has.
template <int Slots> class Rewinder {
    using Count = stl::uint32_t;

public:
    template <class Counts> EAGLE_INLINE explicit Rewinder(const Counts& passes) {
        for (int lane = 0; lane < aether::detail::widthOf<Counts>; ++lane) {
            end_ = aether::max(end_, static_cast<Count>(aether::detail::getLane(passes, lane)));
        }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        end_ = __reduce_max_sync(__activemask(), end_);
#endif
    }

    EAGLE_INLINE bool goesBack() const { return end_ > 0; }
    EAGLE_INLINE Count place() const { return place_; }
    EAGLE_INLINE Count last() const { return end_ - 1; }

    template <stl::size_t I, class Kept> EAGLE_INLINE auto latest(const Kept& tape) const {
        return cell<I>(tape.states[top_].cells);
    }

    /// Goes to the latest kept state. Returns whether that comes before the last pass.
    template <class Kept> EAGLE_INLINE bool resume(const Kept& tape) {
        place_ = tape.places[top_];
        plan();
        return place_ < last();
    }

    /// Takes the state after a pass. Returns whether that still comes before the last one.
    template <class Kept, class... Values> EAGLE_INLINE bool advance(Kept& tape, const Values&... values) {
        if (++place_ == last()) return false;
        if (place_ == nextKept_) {
            tape.states[++top_] = {{{values}...}};
            tape.places[top_] = place_;
            plan();
        }
        return true;
    }

    /// Is done with the last pass. Returns whether any is left.
    template <class Kept> EAGLE_INLINE bool retreat(const Kept& tape) {
        if (tape.places[top_] == --end_) --top_;
        return goesBack();
    }

private:
    EAGLE_INLINE void plan() {
        const Count passes = end_ - place_;
        const Count slots = Slots - top_;
        nextKept_ = place_ + (passes <= slots + 1 ? 1 : gap(passes, slots));
    }

    /// The passes that so many slots serve with t, t - 1 and t - 2 repetitions bound the gap to the next state.
    EAGLE_INLINE static Count gap(double passes, double slots) {
        double served[3] = {slots + 1, 1, 0};
        for (int t = 2; served[0] < passes; ++t) {
            served[2] = served[1];
            served[1] = served[0];
            served[0] = served[0] * (slots + t) / t;
        }
        return static_cast<Count>(aether::max(served[2], passes - (served[0] - served[1])));
    }

    Count end_ = 0;  // the passes before this one are still to be visited
    Count place_ = 0;
    Count nextKept_ = 0;
    int top_ = 0;
};

}  // namespace eagle::detail::inline EAGLE_ABI
