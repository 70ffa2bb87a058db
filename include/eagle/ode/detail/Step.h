// The solver as a body for runUntilDone: try one step, keep it or not, see to what happens inside it, and choose the
// next. A feature that the call does not use has an Unused column, and no code.
#pragma once

#include <eagle/ode/detail/AdaptivePace.h>
#include <eagle/ode/detail/EventFiring.h>
#include <eagle/ode/detail/FixedPace.h>
#include <eagle/ode/detail/Maruyama.h>
#include <eagle/ode/detail/Rosenbrock.h>
#include <eagle/ode/detail/RungeKutta.h>
#include <eagle/ode/detail/Views.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Method>
concept Adaptive = requires { Method::errorWeights; };

template <class Method>
concept Stiff = requires { Method::gamma; };

template <class Method>
concept Noisy = requires(Method method) { method.noise; };

template <class Method, class State> EAGLE_HD auto stepperFor() {
    if constexpr (Noisy<Method>) {
        return static_cast<Maruyama<State>*>(nullptr);
    } else if constexpr (Stiff<Method>) {
        return static_cast<Rosenbrock<Method, State>*>(nullptr);
    } else {
        return static_cast<RungeKutta<Method, State>*>(nullptr);
    }
}

template <class Method, class State> using Stepper = stl::remove_pointer_t<decltype(stepperFor<Method, State>())>;

template <class Method, class State, class... Columns> inline constexpr bool noiseAccepts = true;

template <class Noise, class State, class... Columns>
inline constexpr bool noiseAccepts<Stochastic<Noise>, State, Columns...> =
    (CallableWith<Noise, const TimeOf<State>&, const State&, const Increments<Noise, State>&, State&,
                  const Columns&...>);

template <class Method, class System, class Pace> struct Step {
    Method method;
    System system;
    Pace pace;

    /// `dydt` is the slope at (t, y), carried from step to step; its first component is NaN at the start. `counts` has
    /// the accepted and the rejected trials.
    template <class Time, class Memory, class State, class Counts, class Marks, class Outputs, class Stream,
              class... Columns>
        requires(Calls<System>::template accepts<Time, State, Columns...> && noiseAccepts<Method, State, Columns...>)
    EAGLE_INLINE auto operator()(Time& t, Memory& memory, State& dydt, Counts& counts, const Time& to, Marks& watch,
                                 const Outputs& outputs, [[maybe_unused]] const Stream& random, State& y,
                                 const Columns&... columns) const {
        const auto call = [&](const auto& function, auto&... arguments) { return function(arguments..., columns...); };
        const Equations<System, decltype(call)> equations{system, call};
        constexpr bool saves = !stl::is_same_v<Outputs, Unused>;

        // What no smaller step could mend. With a branch each, nvcc would make the second check at every step.
        auto status = like(t, Status::Running);
        const auto fresh = !aether::isfinite(plain(component(dydt, 0)));
        if (aether::any(fresh) || pace.mayBeHopeless) [[unlikely]] {
            status = select(pace.hopeless(y), Status::StepTooSmall, status);
            if (aether::any(fresh)) {
                assign(fresh, dydt, equations.slope(t, y));
                assign(fresh, memory, pace.start(t, to, y, dydt));
                status = select(allFinite(y) && allFinite(dydt) && aether::isfinite(to - t), status, Status::NonFinite);
            }
        }

        // The step is the difference of two representable times, so the state never drifts from its clock. A random
        // path has no dense output, so its steps land on the output times.
        Time nextTime = pace.aim(memory, t, to);
        if constexpr (saves && Noisy<Method>) nextTime = pace.landOn(outputs, memory, t, nextTime);
        Trial<State> trial{t, nextTime, nextTime - t, y, dydt};
        Stepper<Method, State> stepper;
        if constexpr (Noisy<Method>) {
            stepper.attempt(equations, method.noise, random, trial);
        } else {
            stepper.attempt(equations, pace, trial);
        }

        // A trial that passes through or ends outside the slope's domain is rejected like an inaccurate one.
        const auto finiteSlope = allFinite(trial.nextSlope);  // apart, or nvcc would branch around it
        Verdict<Time> verdict{status, allFinite(trial.next) && finiteSlope && trial.ratio >= 0.0F};
        verdict.accepted = verdict.finite && trial.ratio <= 1.0F && status == Status::Running;
        keep(equations, stepper, trial, verdict, t, y, dydt, watch, outputs);
        counts[0] += convert<stl::uint32_t>(verdict.accepted);
        counts[1] += convert<stl::uint32_t>(!verdict.accepted);

        const auto stuck = pace.plan(memory, trial, verdict.finite, t, to);
        if constexpr (Calls<System>::events > 0) pace.afterEvent(memory, trial, verdict.fired, t);
        status = verdict.status;
        if (const auto goesOn = verdict.accepted && status == Status::Running; aether::any(goesOn)) {
            status = select(goesOn, Calls<System>::afterStep(system, t, y, columns...), status);
        }
        const auto own =
            select(verdict.accepted && t == to, Status::Done,
                   select(stuck, select(verdict.finite, Status::StepTooSmall, Status::NonFinite), Status::Running));
        return select(status == Status::Running, own, status);
    }

private:
    template <class Time> struct Verdict {
        Shaped<Status, Time> status;
        MaskOf<Time> finite;
        MaskOf<Time> accepted = false;
        MaskOf<Time> fired = false;
    };

    /// Moves the accepted lanes to the end of the trial, or to its first event, and saves the outputs on the way.
    template <class Equations, class Stepper, class Time, class State, class Marks, class Outputs>
    EAGLE_INLINE static void keep(const Equations& equations, Stepper& stepper, Trial<State>& trial,
                                  Verdict<Time>& verdict, Time& t, State& y, State& dydt, Marks& watch,
                                  const Outputs& outputs) {
        constexpr bool watches = Equations::events > 0;
        Time reached = trial.nextTime;
        State state = trial.next;
        State slope = trial.nextSlope;
        if constexpr (watches || !stl::is_same_v<Outputs, Unused>) {
            const auto looks = verdict.accepted && (watches || isDue(outputs, trial, reached));
            if (aether::any(looks)) {
                const auto dense = stepper.interpolant(equations, trial);
                if constexpr (Stepper::denseTakesSlopes) {
                    const auto broken = looks && !allFinite(dense.at(trial.t + trial.h / 2));
                    verdict.finite = verdict.finite && !broken;
                    verdict.accepted = verdict.accepted && !broken;
                }
                if constexpr (watches) {
                    seeToEvents(equations, dense, verdict, reached, state, slope, watch, outputs);
                } else {
                    save(outputs, dense, verdict.accepted, reached);
                }
            }
        }
        t = select(verdict.accepted, reached, t);
        assign(verdict.accepted, y, state);
        assign(verdict.accepted, dydt, slope);
    }

    template <class Equations, class Dense, class Time, class State, class Marks, class Outputs>
    EAGLE_INLINE static void seeToEvents(const Equations& equations, const Dense& dense, Verdict<Time>& verdict,
                                         Time& t, State& y, State& dydt, Marks& watch, const Outputs& outputs) {
        EventSearch<Time, Equations::events> search;
        search.run(equations, dense, verdict.accepted, watch);
        verdict.status = select(verdict.accepted, search.status, verdict.status);
        verdict.fired = search.found;
        if (const auto cut = verdict.accepted && !search.found && search.near != t; aether::any(cut)) [[unlikely]] {
            t = select(cut, search.near, t);
            assign(cut, y, dense.at(t));
            assign(cut, dydt, equations.slope(t, y));
        }
        if (aether::any(search.found)) {
            const auto status =
                EventFiring<Equations, State, (Noisy<Method>)>(equations, search).fire(dense, t, y, dydt, watch);
            verdict.status = select(search.found, status, verdict.status);
        }
        save(outputs, dense, verdict.accepted, t);
    }

    template <class Outputs, class State, class Time>
    EAGLE_INLINE static MaskOf<Time> isDue(const Outputs& outputs, const Trial<State>& trial, const Time& until) {
        if constexpr (stl::is_same_v<Outputs, Unused>) {
            return false;
        } else {
            const Time due = outputs.due();
            return select(trial.h < 0, due >= until, due <= until);
        }
    }

    template <class Outputs, class Dense, class Time>
    EAGLE_INLINE static void save(const Outputs& outputs, const Dense& dense, const MaskOf<Time>& lanes,
                                  const Time& until) {
        if constexpr (!stl::is_same_v<Outputs, Unused>) {
            for (;;) {
                const auto due = lanes && isDue(outputs, dense.trial, until);
                if (!aether::any(due)) return;
                outputs.put(due, dense.at(outputs.due()));
            }
        }
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
