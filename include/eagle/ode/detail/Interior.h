// What happens inside a step that has been accepted: outputs, switches, events, and jumps that would spoil derivatives.
//
// All of them come from a polynomial through the step. Its error is made once and does not add up, so at one order
// lower it converges as fast as the solution.
#pragma once

#include <eagle/ode/detail/EventFiring.h>
#include <eagle/ode/detail/FixedController.h>
#include <eagle/ode/detail/Jumps.h>
#include <eagle/ode/detail/Seams.h>
#include <eagle/ode/detail/Views.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What becomes of a trial, and where it takes the samples that accept it.
template <class State, class Equations> struct TrialResult {
    using Time = TimeOf<State>;
    using End = stl::conditional_t<Equations::events + Equations::switches == 0, const State&, State>;

    Time t;
    End y;
    End dydt;
    Shaped<Status, Time> status;
    MaskOf<Time> finite;
    MaskOf<Time> accepted = false;
    MaskOf<Time> fired = false;
};

/// `Nudgeable` is as for Jumps.
template <class State, bool Noisy, bool Nudgeable, class Equations, class Controller, class Outputs> class Interior {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    static constexpr bool hasEvents = Equations::events > 0;
    static constexpr bool hasSwitches = Equations::switches > 0;
    static constexpr bool saves = !stl::is_same_v<Outputs, Unused>;
    static constexpr bool hasDerivatives = depthOf<Component<State>> > 0;
    template <class Trail> static constexpr bool seeksJumps = hasDerivatives || Trail::seeksJumps;

public:
    EAGLE_INLINE Interior(const Equations& equations, const Controller& controller, const Outputs& outputs,
                          TrialResult<State, Equations>& result)
        : equations_(equations), controller_(controller), outputs_(outputs), result_(result) {}

    /// Ends the step at its first switch or event, and saves the outputs on the way. Only the lanes of `moves` can meet
    /// one.
    template <class Stepper, class Marks, class Seams, class Trail>
    EAGLE_INLINE void visit([[maybe_unused]] Stepper& stepper, const Trial<State>& trial,
                            [[maybe_unused]] const Mask& moves, [[maybe_unused]] Marks& marks,
                            [[maybe_unused]] Seams& seams, [[maybe_unused]] Trail& trail) {
        if constexpr (constexpr bool always = hasEvents || hasSwitches || seeksJumps<Trail>; always || saves) {
            const Mask looks = result_.accepted && (always || isDue(trial));
            if (!aether::any(looks)) return;
            auto dense = stepper.interpolant(equations_, trial);
            if constexpr (!Noisy) dense.straighten();
            if constexpr (Stepper::denseTakesSlopes) {
                const Mask broken = looks && !allFinite(dense.at(sumOf(trial.t, trial.h / 2)));
                result_.finite = result_.finite && !broken;
                result_.accepted = result_.accepted && !broken;
            }
            if constexpr (hasSwitches)
                seams.onState.cut(dense, controller_, result_.accepted && moves, result_.t, result_.y, result_.dydt);
            if constexpr (hasEvents) {
                seeToEvents(dense, moves, marks, trail);
                if constexpr (Noisy) {
                    const Mask cut = result_.accepted && result_.t != trial.nextTime;
                    if (aether::any(cut)) stepper.remember(cut, dense, result_.t, result_.y);
                }
            } else if constexpr (seeksJumps<Trail>) {
                seeToJumps(dense, false, result_.t, result_.t != trial.nextTime, trail);
            }
            if constexpr (saves) save(dense, result_.accepted, trail);
        }
    }

private:
    template <class Dense, class Marks, class Trail>
    EAGLE_INLINE void seeToEvents(Dense& dense, const Mask& moves, Marks& marks, [[maybe_unused]] Trail& trail) {
        auto& [t, y, dydt, status, finite, accepted, fired] = result_;
        [[maybe_unused]] Mask afterEvent = false;
        loop<Equations::events>(0, [&](int e) { afterEvent |= holds(marks[e]); });

        EventSearch<Time, Equations::events> search;
        search.run(equations_, dense, t, accepted && moves, marks);
        status = select(accepted, search.status, status);
        // An overflow of the dense output can look like a root.
        if (const Mask ends = accepted && (search.found || search.near != t); aether::any(ends)) {
            const Mask overflows = ends && !(allFinite(dense.at(search.near)) && allFinite(dense.at(search.far)));
            status = select(overflows, Status::NonFinite, status);
            accepted = accepted && !overflows;
        }
        if constexpr (seeksJumps<Trail>)
            seeToJumps(dense, afterEvent, search.near, search.found || t != dense.trial.nextTime, trail);
        search.found = search.found && accepted;
        if constexpr (Noisy) dense.pin(search);

        fired = search.found;
        if (const Mask cut = accepted && !fired && search.near != t; aether::any(cut)) [[unlikely]] {
            t = select(cut, search.near, t);
            assign(cut, y, dense.at(t));
            assign(cut, dydt, equations_.slope(t, y));
        }
        if constexpr (firesEvents<Equations, State>) {
            if (!aether::any(fired)) return;
            if constexpr (Equations::trails) {  // whose rows are in the order of time
                const Time end = t;
                t = select(fired, search.moment(), t);
                if constexpr (saves) save(dense, fired, trail);
                trail.move(fired, dense, t);
                t = end;
            }
            const EventFiring<Equations, State, Noisy> firing(equations_, search);
            status = select(fired, firing.fire(dense, t, y, dydt, marks, trail), status);
        }
    }

    /// Duals end before a step that would give them wrong derivatives, and a trail notes it. An event or a switch
    /// accounts for a jump at its own root, which rounding may put on either side.
    template <class Dense, class Trail>
    EAGLE_INLINE void seeToJumps(const Dense& dense, Mask startsAtRoot, const Time& end, const Mask& endsAtRoot,
                                 [[maybe_unused]] Trail& trail) {
        if constexpr (!hasDerivatives) {
            if (!trail.isWritten()) return;
            startsAtRoot |= trail.startsAtSwitch();
        }
        const Trial<State>& trial = dense.trial;
        const Time first = sumOf(trial.t, select(startsAtRoot, trial.h / 64, Time(0)));
        const Time last = differenceOf(end, select(endsAtRoot, trial.h / 64, Time(0)));
        const Mask lanes = result_.accepted && signOf(trial.h) * (last - first) > 0;
        FoundJumps<Mask> found;
        const auto search = [&](const Dense& path, const Mask& among, const Time& from, const Time& to) {
            const auto own =
                Jumps<Equations, Dense, State, Nudgeable>(equations_, path).between(among, from, to, controller_);
            found = {found.any || own.any, found.moving || own.moving};
        };
        if constexpr (!Noisy && stl::is_same_v<Controller, FixedController<RealOf<State>>>) {
            // A fixed step may rest beside a jump that only its stages cross. So the line to its second stage is
            // searched too.
            Trial<State> ray(trial.t, multiplyAdd(RealOf<State>(0.5), trial.h, trial.t), trial.y, trial.dydt);
            ray.next = moved(trial.y, ray.h, trial.dydt);
            ray.nextSlope = equations_.slope(ray.nextTime, ray.next);
            ray.isStraight = true;
            Dense line(ray);
            line.straighten();
            loop<2, 0>(0, [&](int k) {  // which compiles one search
                search(k == 0 ? dense : line, k == 0 ? lanes : lanes && !startsAtRoot && !endsAtRoot, first,
                       k == 0 ? last : ray.nextTime);
            });
        } else {
            search(dense, lanes, first, last);
        }
        if constexpr (hasDerivatives) {
            result_.status = select(found.moving, Status::SlopeJumped, result_.status);
            result_.accepted = result_.accepted && !found.moving;
        } else {
            trail.noteJumps(found.any, found.moving, startsAtRoot || endsAtRoot);
        }
    }

    EAGLE_INLINE Mask isDue([[maybe_unused]] const Trial<State>& trial) const {
        if constexpr (saves) {
            const Time due = equations_.clock.timeOf(outputs_.due());
            return select(equations_.clock.to < trial.t, due >= result_.t, due <= result_.t);
        } else {
            return false;
        }
    }

    template <class Dense, class Trail>
    EAGLE_INLINE void save(Dense& dense, const Mask& among, [[maybe_unused]] Trail& trail) const {
        for (;;) {
            const Mask lanes = among && isDue(dense.trial);
            if (!aether::any(lanes)) return;
            const Date<Time> date = outputs_.due();
            const State y = at(dense, lanes, date);
            if constexpr (Equations::trails) trail.save(lanes, dense, outputs_.place(), date, y);
            if constexpr (Equations::observes) {
                outputs_.put(lanes, equations_.template observe<typename Outputs::Seen>(lanes, date, y));
            } else {
                outputs_.put(lanes, y);
            }
        }
    }

    template <class Dense>
    EAGLE_INLINE State at(Dense& dense, [[maybe_unused]] const Mask& lanes, const Date<Time>& date) const {
        if constexpr (Noisy) {
            return dense.output(lanes, equations_.clock.timeOf(date), result_.t);
        } else {
            return dense.at(equations_.clock.timeOf(date));
        }
    }

    const Equations& equations_;
    const Controller& controller_;
    const Outputs& outputs_;
    TrialResult<State, Equations>& result_;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
