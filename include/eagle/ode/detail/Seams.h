// The places where a slope or a state is not smooth. A trial stays on one piece between them, and ends where that does.
// The slope is then stale, and the constraints may have to be solved again.
#pragma once

#include <eagle/ode/detail/Constraints.h>
#include <eagle/ode/detail/Schedules.h>
#include <eagle/ode/detail/StateSwitches.h>
#include <eagle/ode/detail/TimeSwitches.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class System, class State>
inline constexpr bool hasConstraints =
    RowKinds<typename Calls<System>::Bare, componentCount<State>>::value.hasConstraints;

template <class System, class State>
inline constexpr bool hasSeams = Calls<System>::timed || Calls<System>::schedules > 0 ||
                                 switchCount<System>() > 0 || hasConstraints<System, State>;

/// What a sample remembers of them, which starts as zeros: whether its slope is stale, and what each part keeps.
template <class Time, int Switches> using SeamMemory = Vec<Time, 7 + Switches>;

/// The calls of Seams, for a system without any.
template <class Time> struct Seamless {
    using Mask = MaskOf<Time>;

    template <class... Unused> EAGLE_INLINE explicit Seamless(const Unused&...) {}
    EAGLE_INLINE static Mask isStale() { return false; }
    EAGLE_INLINE static Time ahead() { return 0; }
    template <class Trial> EAGLE_INLINE static void shorten(const Trial&) {}
    template <class... Unused> EAGLE_INLINE static Mask settle(const Unused&...) { return true; }
    EAGLE_INLINE static Mask isAtSwitch(const Time& /*t*/) { return false; }
    template <class... Unused> EAGLE_INLINE static Mask resume(const Mask& stuck, const Unused&...) { return stuck; }
    template <class... Unused> EAGLE_INLINE static Mask leave(const Unused&...) { return true; }
};

template <class Equations, class State, class Memory, class Agendas, bool Constrained> class Seams {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    using Statuses = Shaped<Status, Time>;

public:
    /// Chooses the piece that lies ahead of t.
    EAGLE_INLINE Seams(const Equations& equations, Memory& memory, Agendas& agendas, const Time& t, const State& y)
        : equations_(equations),
          stale_(memory[0]),
          schedules_(equations, agendas, t),
          inTime_(equations, memory[1], t, y),
          constraints_(memory[2], memory[3]),
          onState(equations, &memory[4], t, y) {
        if constexpr (Constrained && Equations::timed) {
            if (aether::any(constraints_.isAtStart())) constraints_.forgive(inTime_.isOnSwitch(t, y));
        }
    }

    EAGLE_INLINE Mask isStale() const { return stale_ != 0; }
    EAGLE_INLINE Time ahead() const { return inTime_.ahead(); }

    /// For a slope that has been renewed, and a step of this length. Returns where the step would show its jump.
    template <class Controller>
    EAGLE_INLINE Mask renew(const Controller& controller, const Time& length, const State& y, const State& before,
                            const State& after, Statuses& status) {
        const auto shows = [&](const State& change) {
            return isStale() && controller.errorRatio(Trial<State>(0, y, after), length, change) > 1.0F;
        };
        const State jump = minus(after, before);
        const Mask jumped = shows(jump);
        if constexpr (Equations::switches > 0) {
            const auto pushes = build<State>([&](int c) {
                const auto weaker = aether::min(aether::abs(component(before, c)), aether::abs(component(after, c)));
                return aether::min(weaker, aether::abs(component(jump, c)));
            });
            status = select(onState.chatters(jumped, shows(pushes)), Status::Chattering, status);
        }
        return jumped;
    }

    EAGLE_INLINE void shorten(Trial<State>& trial) {
        const Time wanted = trial.nextTime;
        waits_ = schedules_.shorten(trial);
        if constexpr (Equations::timed) inTime_.shorten(trial);
        if constexpr (Constrained) constraints_.hold(trial);
        shortened_ = trial.nextTime != wanted;
    }

    /// Returns the lanes whose trial is an ordinary one.
    template <class Controller>
    EAGLE_INLINE Mask settle([[maybe_unused]] const Controller& controller, [[maybe_unused]] Trial<State>& trial,
                             [[maybe_unused]] const Mask& finite, [[maybe_unused]] Statuses& status) {
        if constexpr (Constrained) settling_ = constraints_.judge(controller, trial, finite, status);
        return !settling_ && !waits_;
    }

    /// Does what is scheduled for the samples that have come to t. Returns where anything was.
    template <class Trail>
    EAGLE_INLINE Mask act(const Mask& accepted, const Time& t, State& y, Statuses& status, const Trail& trail) {
        return schedules_.act(accepted && !settling_, t, y, status, trail);
    }

    /// Whether a trial that has taken its sample to t has ended on a switch.
    EAGLE_INLINE Mask isAtSwitch(const Time& t) const {
        return (onState.wasCut || (Equations::timed && inTime_.isAtStop(t))) && !settling_;
    }

    /// Tells the trail which switches a trial has ended on, for the samples that go on from its `result`. Those are
    /// the ones that the next trial finds on another side, and later slopes of this one are on that trial's piece.
    template <class Result, class Trail> EAGLE_INLINE void noteCrossing(const Result& result, Trail& trail) const {
        const Time& t = result.t;
        const Mask goesOn = result.accepted && result.status == Status::Running && t != equations_.clock.to;
        const Mask lanes = goesOn && isAtSwitch(t);
        if (!aether::any(lanes)) return;
        const Mask onTime = lanes && Equations::timed && inTime_.isAtStop(t);
        const auto before = equations_.piece;
        if constexpr (Equations::timed) inTime_.lookBeyond(lanes, t, result.y);
        const auto changes = onState.changes(lanes, result.fired, t, result.y);
        State slope = result.dydt;
        if (Equations::events > 0 && aether::any(lanes && result.fired)) {  // whose slope may be that beyond
            const auto beyond = equations_.piece;
            equations_.piece = {before.earliest, before.latest, changes};
            assign(result.fired, slope, equations_.slope(t, result.y));
            equations_.piece = beyond;
        }
        trail.cross(lanes, onTime, result.fired, changes, inTime_.dateAt(t), result.y, slope);
    }

    /// A seam says nothing about the right length of a step. Returns the lanes that are still stuck.
    template <class Plan>
    EAGLE_INLINE Mask resume(const Mask& stuck, Plan& plan, const Plan& before, const Mask& accepted) const {
        const Mask shorter = component(plan, 0) < component(before, 0);
        const Mask same = settling_ || (accepted && select(shorter, shortened_, onState.wasCut));
        assign(same, plan, before);
        return stuck && !same;
    }

    /// For a sample that is now at t. `jumped` says where an action or a leap has changed its slope. Returns the lanes
    /// whose state is a new one of the solution.
    EAGLE_INLINE Mask leave([[maybe_unused]] const Time& t, const Mask& accepted, [[maybe_unused]] const Mask& finite,
                            const Mask& jumped) {
        Mask crossed = jumped || onState.wasCut;
        if constexpr (Equations::timed) crossed |= inTime_.leave(t, accepted && !settling_, crossed);
        if constexpr (Equations::switches > 0) onState.leave(accepted, finite);
        crossed = accepted && crossed && !settling_;
        Mask isSound = true;
        if constexpr (Constrained) {
            isSound = constraints_.leave(crossed);
            crossed |= accepted && settling_ && constraints_.areUnmet();
        }
        stale_ = select(crossed, Time(1), Time(0));
        return isSound;
    }

private:
    const Equations& equations_;
    Time& stale_;
    stl::conditional_t<(Equations::schedules > 0), Schedules<Equations, State, Agendas>, Unscheduled<Time>> schedules_;
    TimeSwitches<Equations, State> inTime_;
    Constraints<typename Equations::Bare, State> constraints_;
    Mask shortened_ = false;
    Mask settling_ = false;
    Mask waits_ = false;  // where the trial has no length, since something is due at its start

public:
    StateSwitches<Equations, State> onState;
};

template <class System, class Equations, class State, class Memory, class Agendas>
using SeamsOf =
    stl::conditional_t<hasSeams<System, State>, Seams<Equations, State, Memory, Agendas, hasConstraints<System, State>>,
                       Seamless<TimeOf<State>>>;

}  // namespace eagle::ode::detail::inline EAGLE_ABI
