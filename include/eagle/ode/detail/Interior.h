// What happens inside a step that has been accepted: outputs, events, and jumps that would spoil derivatives.
#pragma once

#include <eagle/ode/detail/EventFiring.h>
#include <eagle/ode/detail/Jumps.h>
#include <eagle/ode/detail/Views.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What becomes of a trial, and where it takes the samples that accept it.
template <class State> struct Verdict {
    using Time = TimeOf<State>;

    Time t;
    State y;
    State dydt;
    Shaped<Status, Time> status;
    MaskOf<Time> finite;
    MaskOf<Time> accepted = false;
    MaskOf<Time> fired = false;
};

/// `Nudgeable` is as for Jumps.
template <class State, bool Noisy, bool Nudgeable, class Equations, class Pace, class Outputs> class Interior {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    static constexpr bool watches = Equations::events > 0;
    static constexpr bool saves = !stl::is_same_v<Outputs, Unused>;
    static constexpr bool hasDerivatives = depthOf<Component<State>> > 0;

public:
    EAGLE_INLINE Interior(const Equations& equations, const Pace& pace, const Outputs& outputs, Verdict<State>& verdict)
        : equations_(equations), pace_(pace), outputs_(outputs), verdict_(verdict) {}

    /// Ends the step at its first event, and saves the outputs on the way.
    template <class Stepper, class Marks>
    EAGLE_INLINE void visit([[maybe_unused]] Stepper& stepper, const Trial<State>& trial,
                            [[maybe_unused]] Marks& watch) {
        if constexpr (watches || saves || hasDerivatives) {
            const Mask looks = verdict_.accepted && (watches || hasDerivatives || isDue(trial));
            if (!aether::any(looks)) return;
            auto dense = stepper.interpolant(equations_, trial);
            if constexpr (Stepper::denseTakesSlopes) {
                const Mask broken = looks && !allFinite(dense.at(trial.t + trial.h / 2));
                verdict_.finite = verdict_.finite && !broken;
                verdict_.accepted = verdict_.accepted && !broken;
            }
            if constexpr (watches) {
                seeToEvents(dense, watch);
                if constexpr (Noisy) {
                    const Mask cut = verdict_.accepted && verdict_.t != trial.nextTime;
                    if (aether::any(cut)) stepper.remember(cut, dense, verdict_.t, verdict_.y);
                }
            } else if constexpr (hasDerivatives) {
                refuseJumps(dense, trial.t, trial.nextTime);
            }
            if constexpr (saves) save(dense);
        }
    }

private:
    template <class Dense, class Marks> EAGLE_INLINE void seeToEvents(Dense& dense, Marks& watch) {
        auto& [t, y, dydt, status, finite, accepted, fired] = verdict_;
        [[maybe_unused]] Mask afterEvent = false;
        loop<Equations::events>(0, [&](int e) { afterEvent |= holds(watch[e]); });

        EventSearch<Time, Equations::events> search;
        search.run(equations_, dense, accepted, watch);
        status = select(accepted, search.status, status);
        // An overflow of the dense output can look like a root.
        if (const Mask ends = accepted && (search.found || search.near != t); aether::any(ends)) {
            const Mask overflows = ends && !(allFinite(dense.at(search.near)) && allFinite(dense.at(search.far)));
            status = select(overflows, Status::NonFinite, status);
            accepted = accepted && !overflows;
        }
        if constexpr (hasDerivatives) {
            // An event accounts for a jump at its own root, which rounding may put on either side.
            const Time margin = dense.trial.h / 64;
            refuseJumps(dense, dense.trial.t + select(afterEvent, margin, Time(0)),
                        search.near - select(search.found, margin, Time(0)));
        }
        search.found = search.found && accepted;
        if constexpr (Noisy) dense.pin(search);

        fired = search.found;
        if (const Mask cut = accepted && !fired && search.near != t; aether::any(cut)) [[unlikely]] {
            t = select(cut, search.near, t);
            assign(cut, y, dense.at(t));
            assign(cut, dydt, equations_.slope(t, y));
        }
        if (aether::any(fired)) {
            const EventFiring<Equations, State, Noisy> firing(equations_, search);
            status = select(fired, firing.fire(dense, t, y, dydt, watch), status);
        }
    }

    /// A sample ends before a step that would give it wrong derivatives.
    template <class Dense> EAGLE_INLINE void refuseJumps(const Dense& dense, const Time& first, const Time& last) {
        const Mask lanes = verdict_.accepted && signOf(dense.trial.h) * (last - first) > 0;
        const Mask jumps =
            Jumps<Equations, Dense, State, Nudgeable>(equations_, dense).between(lanes, first, last, pace_);
        verdict_.status = select(jumps, Status::SlopeJumped, verdict_.status);
        verdict_.accepted = verdict_.accepted && !jumps;
    }

    EAGLE_INLINE Mask isDue([[maybe_unused]] const Trial<State>& trial) const {
        if constexpr (saves) {
            const Time due = outputs_.due(equations_.clock);
            return select(trial.h < 0, due >= verdict_.t, due <= verdict_.t);
        } else {
            return false;
        }
    }

    template <class Dense> EAGLE_INLINE void save(Dense& dense) const {
        for (;;) {
            const Mask lanes = verdict_.accepted && isDue(dense.trial);
            if (!aether::any(lanes)) return;
            const Time due = outputs_.due(equations_.clock);
            if constexpr (Noisy) {
                outputs_.put(lanes, dense.output(lanes, due, verdict_.t));
            } else {
                outputs_.put(lanes, dense.at(due));
            }
        }
    }

    const Equations& equations_;
    const Pace& pace_;
    const Outputs& outputs_;
    Verdict<State>& verdict_;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
