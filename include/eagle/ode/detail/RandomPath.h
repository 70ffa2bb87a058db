// The Brownian bridge across a step with noise. A point inside the step is drawn given the points that are already
// known, by numbers that leave the sample's stream where it is.
#pragma once

#include <eagle/ode/detail/Equations.h>
#include <eagle/ode/detail/NoiseView.h>
#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// The path of one trial. It is a straight line, until a point on it is pinned or saved.
template <class Equations, class Noise, class Normals, class State> class RandomPath {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    using Wiener = Increments<Noise, State>;

public:
    const Trial<State>& trial;

    // The time and the state at which the drift and the noise are taken. They are the start of the grid's step, but for
    // the components that an action has changed since.
    Time anchorTime;
    State anchor;
    State drift;
    Wiener dW;

    EAGLE_INLINE RandomPath(const Equations& equations, const Noise& noise, const Normals& normals,
                            const Trial<State>& step)
        : trial(step),
          anchorTime(step.t),
          anchor(step.y),
          drift(step.dydt),
          equations_(equations),
          noise_(noise),
          normals_(normals),
          near_(step.t),
          far_(step.t),
          saved_(step.t) {}

    /// g times an increment. `change` is as for Equations.
    template <class Change>
    EAGLE_INLINE State kick(const Time& t, const State& y, const Wiener& increment, const Change& change) const {
        const Date<Time> date = equations_.clock.dateOf(t);
        State dy{};
        equations_.withColumns(change, noise_, date, y, increment, dy);
        return dy;
    }

    EAGLE_INLINE State kick(const Wiener& increment) const { return kick(anchorTime, anchor, increment, Unchanged{}); }

    /// The line, shifted so as to pass through the pinned point.
    EAGLE_INLINE State at(const Time& t) const { return sumOf(Interpolant<State, 1>(trial).at(t), shift_); }

    /// Draws the point at which a search has cut the step short. A source of noise stays on the line if it would take
    /// the point off the surface that was met, or across another.
    template <class Search> EAGLE_INLINE void pin(const Search& search) {
        near_ = search.near;
        far_ = search.far;
        if (!aether::any(search.found)) return;
        const Wiener wanted = bridged(search.found, far_, trial.t, trial.nextTime);
        const State onLine = at(far_);
        auto heights = search.atFar;
        loop<componentCount<Wiener> + 1, 0>(0, [&](int sources) {
            const auto tried =
                build<Wiener>([&](int k) { return k == sources - 1 ? component(wanted, k) : component(pinned_, k); });
            const State shift = sources == 0 ? State{} : kick(tried);
            Mask harmless = search.found && aether::abs(trial.nextTime - far_) > rounding();
            equations_.forEvents([&](int e, const auto& event) {
                const Time height = equations_.height(event, far_, State(sumOf(onLine, shift)));
                if (sources == 0) heights[e] = height;
                harmless =
                    harmless && (height == heights[e] || (search.side[e] == 0 && signOf(height) * heights[e] > 0));
            });
            assign(harmless, pinned_, tried);
            assign(harmless, shift_, shift);
        });
    }

    /// The anchor of a sample that the actions have left in this state.
    EAGLE_INLINE State anchorFor(const State& y) const {
        const State before = at(near_);
        const State beyond = at(far_);
        return build<State>([&](int c) {
            const auto& value = component(y, c);
            return select(value == component(before, c) || value == component(beyond, c), component(anchor, c), value);
        });
    }

    /// What is left of dW after the pinned point, which is at this time.
    EAGLE_INLINE Wiener incrementAfter(const Time& t) const {
        return moved(Wiener(-pinned_), (trial.nextTime - t) / trial.h, dW);
    }

    /// The share of dW that lies before the latest output or the end, which is at this time.
    EAGLE_INLINE Wiener incrementUpTo(const Time& t) const {
        return moved(deviation_, select(trial.h == 0, Time(0), (t - trial.t) / trial.h), dW);
    }

    /// Draws the state at the next output time, on the way to `until`: the pinned point, or the end.
    EAGLE_INLINE State output(const Mask& lanes, const Time& t, const Time& until) {
        const Time share = select(t == until, Time(1), (t - saved_) / (until - saved_));
        assign(lanes, deviation_,
               Wiener(moved(deviation_, share, Wiener(pinned_ - deviation_)) + bridged(lanes, t, saved_, until)));
        saved_ = select(lanes, t, saved_);
        State y = Interpolant<State, 1>(trial).at(t);
        const Mask inside = aether::min(aether::abs(t - trial.t), aether::abs(trial.nextTime - t)) > rounding();
        assign(inside, y, State(sumOf(y, kick(deviation_))));
        return y;
    }

private:
    /// Times closer than this are taken as one.
    EAGLE_INLINE Time rounding() const { return shortestStep(aether::abs(trial.t) + aether::abs(trial.h)); }

    /// How far a Wiener process strays at time t from the line between two of its points.
    EAGLE_INLINE Wiener bridged(const Mask& lanes, const Time& t, const Time& first, const Time& last) const {
        const Mask inside = lanes && aether::min(aether::abs(t - first), aether::abs(last - t)) > rounding();
        if (!aether::any(inside)) return {};
        const Time variance = select(inside, aether::abs((t - first) / (last - first) * (last - t)), Time(0));
        return productOf(aether::sqrt(variance), normals_.template at<Wiener>(t, inside));
    }

    const Equations& equations_;
    const Noise& noise_;
    const Normals& normals_;

    Time near_;
    Time far_;
    Wiener pinned_{};  // how far the Wiener process is from its line at the pinned point
    State shift_{};    // and how far the state is

    Time saved_;  // the latest output's time
    Wiener deviation_{};
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
