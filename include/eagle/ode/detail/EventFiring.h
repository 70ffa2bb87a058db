// Fires the events that a search has found, and leaves the sample where none of them can fire twice: just before the
// surface if an action turned it back, and just beyond if not.
#pragma once

#include <eagle/ode/detail/EventSearch.h>
#include <eagle/ode/detail/Trail.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Equations, class State, bool Noisy> class EventFiring {
    using Number = Component<State>;
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;
    using Statuses = Shaped<Status, Time>;
    static constexpr int events = Equations::events;
    static constexpr bool hasDerivatives = depthOf<Number> > 0;

public:
    EAGLE_INLINE EventFiring(const Equations& equations, const EventSearch<Time, events>& search)
        : equations_(equations), search_(search) {}

    /// Sets t, y and dydt in the lanes where an event was found, and returns their statuses.
    template <class Dense, class Trail>
    EAGLE_INLINE Statuses fire(const Dense& dense, Time& t, State& y, State& dydt, EventMemory<Time, events>& marks,
                               [[maybe_unused]] const Trail& trail) const {
        Time time = search_.moment();
        State before = dense.at(search_.near);
        State beyond = dense.at(search_.far);
        const State rateBefore = rateOn(dense, search_.near, before);
        assign(time == search_.far, before, beyond);

        // The variables move the event's time by `lag`. So the actions see the state at the moved time, and a sample
        // that goes on comes back to the clock along its new slope.
        auto lag = lagOf(time, before, rateBefore);
        if constexpr (hasDerivatives) {
            before = moved(before, lag, rateBefore);
            beyond = moved(beyond, lag, rateBefore);
        }
        State after = before;
        Mask acted[events];
        const auto note = [&]([[maybe_unused]] int e, [[maybe_unused]] const auto& event,
                              [[maybe_unused]] const State& met, [[maybe_unused]] const Statuses& ending) {
            if constexpr (Equations::trails) {
                Mask isFirst = true;
                for (int other = 0; other < e; ++other) isFirst = isFirst && !acted[other];
                State arrival = met;
                assign(isFirst, arrival, dense.at(search_.near));
                const Mask isMoved = equations_.height(event, time, met) != equations_.height(event, time, before);
                const Time flags = select(isFirst, Time(0), select(isMoved, Time(3), Time(1))) +
                                   select(jumps(e, event, dense), Time(4), Time(0));
                trail.note(search_.found && acted[e] && !(search_.atEnd && ending == Status::Running), Leg::Event, e,
                           equations_.clock.dateOf(time), met, equations_.slope(search_.near, arrival), flags);
            }
        };
        Statuses status = act(time + lag, after, acted, note);
        const State rateAfter = rateOn(dense, time, after);

        // A solve that goes on from the end of this one starts on the surface, and fires the event then.
        const Mask found = search_.found && !(search_.atEnd && status == Status::Running);
        Mask untouched = true;
        forComponents<State>([&](int c) { untouched &= same(component(after, c), component(before, c)); });

        Mask turned = false;
        Time nudge = 0;
        equations_.forEvents([&](int e, const auto& event) {
            const Mask fired = found && search_.side[e] != 0;
            equations_.note(event, found && acted[e], equations_.clock.dateOf(time), before);
            marks[e] = select(found, select(search_.atNear[e] == 0 && !fired, onlyAtZero * signOf(marks[e]), Time(0)),
                              marks[e]);
            if (!aether::any(fired)) return;
            const Time rounding =
                sumOf(aether::abs(search_.atNear[e] - search_.atFar[e]), roundingOf(event, time, before));
            const Drift in = driftOf(event, fired, rounding, dense.trial.h, time, before, rateBefore);
            const Drift out = driftOf(event, fired, rounding, dense.trial.h, time, after, rateAfter);
            const Time margin = aether::min(16 * rounding, aether::abs(in.rise) / 4);
            const Mask stays = fired && aether::abs(equations_.height(event, time, after)) <= sumOf(rounding, margin);

            // A random path that goes on from the surface meets it again at once, and endlessly.
            if constexpr (Noisy) {
                const auto& step = dense.trial;
                const Time shake = equations_.height(event, step.nextTime, step.next) -
                                   equations_.height(event, step.nextTime, moved(step.y, step.h, dense.drift));
                const Mask pilesUp = stays && aether::abs(shake) > growth * growth * rounding;
                status = select(pilesUp && status == Status::Running, Status::StepTooSmall, status);
            }

            // In doubt a sample counts as turned back. At worst it then gets a status, and it never slips through.
            const Time onward = -search_.side[e] * signOf(dense.trial.h);
            const Mask passes = (in.sure && out.sure && onward * in.rise > 0 && onward * out.rise > 0) ||
                                (in.rise == out.rise && in.rise != 0) || (untouched && status != Status::Running);
            marks[e] = select(stays, search_.side[e] * select(passes, -passedThrough, turnedBack), marks[e]);
            marks[events + e] = select(stays, margin, marks[events + e]);
            turned = turned || (stays && !passes);
            nudge = select(fired && in.sure, aether::max(nudge, in.probe / (growth * growth)), nudge);
        });

        // A slope that switches at the surface must be taken on the new side, also from a root that is exactly on it.
        time = select(turned, time, search_.far);
        forComponents<State>([&](int c) {
            const Mask kept = !turned && same(component(after, c), component(before, c));
            component(after, c) = select(kept, component(beyond, c), component(after, c));
        });
        nudge = select(turned, Time(0), productOf(signOf(dense.trial.h), nudge));
        const auto slopeAhead = [&] { return equations_.slope(time + nudge, moved(after, nudge, rateAfter)); };
        if constexpr (hasDerivatives) assign(status == Status::Running, after, moved(after, -lag, slopeAhead()));

        if constexpr (hasDerivatives) {  // whose lag takes the function to pass smoothly through zero
            equations_.forEvents([&](int e, const auto& event) {
                status = select(found && acted[e] && jumps(e, event, dense), Status::SlopeJumped, status);
            });
        }

        t = select(found, time, t);
        assign(found, y, after);
        assign(found, dydt, slopeAhead());
        return select(status == Status::Running && !(allFinite(y) && allFinite(dydt)), Status::NonFinite, status);
    }

private:
    static constexpr Real growth = 8;

    /// The slope along which a sample moves from a point of the step. A random step keeps the drift of its anchor.
    /// Where a mass matrix mixes the rates, the dense output tells them.
    template <class Dense>
    EAGLE_INLINE State rateOn([[maybe_unused]] const Dense& dense, const Time& t, const State& y) const {
        if constexpr (Noisy) {
            return equations_.slope(dense.anchorTime, dense.anchorFor(y));
        } else if constexpr (HasMass<typename Equations::Bare>) {
            const Time half = dense.trial.h / 1024;
            const State rise = minus(dense.at(t + half), dense.at(t - half));
            const State slope = equations_.slope(t, y);
            return build<State>([&](int c) {
                return equations_.rateOf(c, Real(1)) != 0 ? equations_.rateOf(c, component(slope, c))
                                                          : component(rise, c) / (2 * half);
            });
        } else {
            return equations_.slope(t, y);
        }
    }

    /// Calls the actions from the innermost, until one ends the sample. `note` hears of each, and of the state it met.
    template <class Moment, class Note>
    EAGLE_INLINE Statuses act(const Moment& t, State& y, Mask* acted, const Note& note) const {
        Statuses status = Status::Running;
        equations_.forEvents([&](int e, const auto& event) {
            acted[e] = search_.side[e] != 0 && status == Status::Running;
            if (!aether::any(acted[e])) return;
            const State met = y;
            status = select(acted[e], equations_.respond(event, acted[e], equations_.clock.dateOf(t), y), status);
            note(e, event, met, status);
        });
        return status;
    }

    /// Whether an event's function changes more across its root than it does in a far longer time on both sides.
    template <class Event, class Dense>
    EAGLE_INLINE Mask jumps([[maybe_unused]] int e, [[maybe_unused]] const Event& event,
                            [[maybe_unused]] const Dense& dense) const {
        if constexpr (Noisy) {
            return false;
        } else {
            constexpr Real share = sizeof(Real) == sizeof(float) ? 0x1p-10F : 0x1p-24F;
            const Time h = dense.trial.h;
            const Time reach = signOf(h) * (share * aether::abs(h) + 64 * epsilon<Real> * aether::abs(search_.near));
            const Time earlier = search_.near - reach;
            const Time later = search_.far + reach;
            const State y = dense.at(earlier);
            const Time around = aether::abs(equations_.height(event, earlier, y) - search_.atNear[e]) +
                                aether::abs(equations_.height(event, later, dense.at(later)) - search_.atFar[e]);
            return aether::abs(search_.atFar[e] - search_.atNear[e]) > around + growth * roundingOf(event, earlier, y);
        }
    }

    /// How much an event's function would change with a rounding error in each component.
    template <class Event> EAGLE_INLINE Time roundingOf(const Event& event, const Time& t, const State& y) const {
        constexpr Real ulps = 256;
        const Time height = equations_.height(event, t, y);
        Time sum = 0;
        loop<componentCount<State>, 0>(0, [&](int changed) {
            const auto other = build<State>(
                [&](int c) { return productOf(component(y, c), c == changed ? 1 + ulps * epsilon<Real> : Real(1)); });
            const Time change = aether::abs(equations_.height(event, t, other) - height);
            sum += select(change > 0, change, Time(0));
        });
        return sum / ulps;
    }

    /// The change of an event's function along a straight line through the state, from -probe to probe in time.
    struct Drift {
        Time probe;
        Time rise = 0;
        Mask sure = false;
    };

    /// The probe grows until the rise stands well above rounding. The rise is sure if it last grew in proportion, and
    /// so is not the surface's curvature.
    template <class Event>
    EAGLE_INLINE Drift driftOf(const Event& event, Mask growing, const Time& rounding, const Time& h, const Time& t,
                               const State& y, const State& rate) const {
        const Time size = multiplyAdd(epsilon<Real>, aether::abs(h), aether::abs(t));
        Drift drift{multiplyAdd(epsilon<Real> / 2, size, smallestNormal<Real>)};
        while (aether::any(growing)) {
            const Time probe = productOf(growth, drift.probe);
            const Time rise = equations_.height(event, t + probe, moved(y, probe, rate)) -
                              equations_.height(event, t - probe, moved(y, -probe, rate));
            const Mask clear = aether::abs(rise) >= growth * growth * rounding && drift.rise != 0;
            const Mask proportional =
                aether::abs(differenceOf(rise / growth, drift.rise)) < aether::abs(drift.rise) / 4;
            drift = {select(growing, probe, drift.probe), select(growing, rise, drift.rise),
                     drift.sure || (growing && clear && proportional)};
            growing = growing && !clear && probe < aether::abs(t) + aether::abs(h);
        }
        return drift;
    }

    EAGLE_INLINE static Mask same(const Number& a, const Number& b) {
        Mask equal = true;
        forParts([&](const auto& x, const auto& y) { equal &= x == y; }, a, b);
        return equal;
    }

    EAGLE_INLINE static Mask differ(const Number& a, const Number& b) {
        constexpr Real tolerance = 1024 * epsilon<Real>;
        Mask apart = false;
        const auto compare = [&](const auto& x, const auto& y) {
            apart = apart || aether::abs(plain(differenceOf(x, y))) > tolerance * aether::abs(plain(sumOf(x, y)));
        };
        forParts(compare, a, b);
        return apart;
    }

    /// A number whose value is zero, and whose derivatives are those of the event's time: -(∂g/∂p) / (dg/dt). They are
    /// NaN for a tie that the variables would break, since the order of the actions then hangs on the direction.
    EAGLE_INLINE auto lagOf([[maybe_unused]] const Time& t, [[maybe_unused]] const State& y,
                            [[maybe_unused]] const State& rate) const {
        if constexpr (hasDerivatives) {
            // A second call, with time itself as the first variable, adds dg/dt to that derivative. The scale keeps
            // the digits of the difference.
            constexpr Real scale = 0x1p24F;
            const Number tick = scale * Number::variable(Time(0), 0);
            const Number now = t;
            const Number later = t + tick;
            const State ahead = moved(y, tick, rate);
            Number lag = Time(0);
            Mask known = false;
            equations_.forEvents([&](int e, const auto& event) {
                const Number g = equations_.call(event.function, now, y);
                const Number onward = equations_.call(event.function, later, ahead);
                const Number own = (g - g.value()) * (scale / differenceOf(g.derivative(0), onward.derivative(0)));
                const Mask fired = search_.side[e] != 0;
                const Number shared = select(differ(own, lag), own * notANumber<Real>, lag);
                lag = select(fired, select(known, shared, own), lag);
                known = known || fired;
            });
            lag.value() = Time(0);
            return lag;
        } else {
            return Time(0);
        }
    }

    const Equations& equations_;
    const EventSearch<Time, events>& search_;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
