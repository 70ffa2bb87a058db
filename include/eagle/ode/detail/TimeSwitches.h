// Ends a trial at the system's next switch time, and shows the system only the times before that.
#pragma once

#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Equations, class State> class TimeSwitches {
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;

public:
    /// A float's clock cannot stop exactly on a switch. `ahead` keeps how far the sample is beyond its clock, so that
    /// each piece still has its true length.
    EAGLE_INLINE TimeSwitches(const Equations& equations, Time& ahead, [[maybe_unused]] const Time& t,
                              [[maybe_unused]] const State& y)
        : equations_(equations), ahead_(ahead), way_(select(equations.clock.to < t, Time(-1), Time(1))) {
        if constexpr (Equations::timed) {
            const Date<Time> way = convert<double>(way_);
            const Date<Time> date = equations.clock.dateOf(t) + convert<double>(ahead);
            const Date<Time> doubt = multiplyAdd(epsilon<Real>, convert<double>(aether::abs(ahead)), slackOf(date));
            const Date<Time> first = multiplyAdd(way, doubt, date);
            const Date<Time> stop = way * equations.nextSwitch(first, y, way);
            const Date<Time> slack = slackOf(aether::max(aether::abs(date), aether::abs(stop)));
            const Date<Time> last = way * aether::max(multiplyAdd(way, stop, -slack), way * first);
            equations.piece.earliest = aether::min(first, last);
            equations.piece.latest = aether::max(first, last);
            stop_ = equations.clock.timeOf(stop);
            slack_ = convert<Real>(slack);
            if constexpr (hasOrigin<Time>) beyondStop_ = convert<Real>(stop - equations.clock.dateOf(stop_));
        }
    }

    EAGLE_INLINE Mask isOnSwitch(const Time& t, const State& y) const {
        const Date<Time> way = convert<double>(way_);
        const Date<Time> date = equations_.clock.dateOf(t);
        const Date<Time> slack = slackOf(date);
        return equations_.nextSwitch(multiplyAdd(-way, slack, date), y, way) <= multiplyAdd(way, date, slack);
    }

    EAGLE_INLINE void shorten(Trial<State>& trial) {
        const Mask stops = way_ * stop_ <= way_ * trial.nextTime;
        trial.nextTime = select(stops, stop_, trial.nextTime);
        trial.h = trial.nextTime - trial.t;
        if constexpr (hasOrigin<Time>) {
            beyondStop_ = select(stops && stop_ != equations_.clock.to, beyondStop_, Time(0));
            trial.h += beyondStop_ - ahead_;
        }
    }

    /// For the samples that have `moved` to t, or were `cut` short of their trial's end. Returns those at the switch.
    EAGLE_INLINE Mask leave(const Time& t, [[maybe_unused]] const Mask& moved, [[maybe_unused]] const Mask& cut) {
        if constexpr (hasOrigin<Time>) ahead_ = select(moved, select(cut && t != stop_, Time(0), beyondStop_), ahead_);
        return isAtStop(t);
    }

    EAGLE_INLINE Mask isAtStop(const Time& t) const { return t == stop_ || way_ * (stop_ - t) < 4 * slack_; }

    EAGLE_INLINE const Time& ahead() const { return ahead_; }

    /// The date of a sample that has come to a switch at t.
    EAGLE_INLINE Date<Time> dateAt(const Time& t) const {
        return equations_.clock.dateOf(t) + convert<double>(aheadAt(t));
    }

    /// From now on the system sees the times of such a sample's next trial.
    EAGLE_INLINE void lookBeyond(const Mask& lanes, const Time& t, const State& y) const {
        auto& piece = equations_.piece;
        const auto old = piece;
        Time ahead = aheadAt(t);
        [[maybe_unused]] const TimeSwitches next(equations_, ahead, t, y);
        piece.earliest = select(lanes, piece.earliest, old.earliest);
        piece.latest = select(lanes, piece.latest, old.latest);
    }

private:
    EAGLE_INLINE Time aheadAt(const Time& t) const { return select(t == stop_, beyondStop_, Time(0)); }

    /// The time in which the user's own arithmetic may round a switch to either side.
    EAGLE_INLINE static Date<Time> slackOf(const Date<Time>& date) {
        return multiplyAdd(16 * epsilon<double>, aether::abs(date), 0x1p-500);
    }

    const Equations& equations_;
    Time& ahead_;
    Time way_;
    Time stop_ = 0;
    Time slack_ = 0;
    Time beyondStop_ = 0;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
