// The solver as a body for runUntilDone: try one step, keep it or not, see to what happens inside it, and choose the
// next. A feature that the call does not use has an Unused column, and no code.
//
// A stepper makes the trial and its dense output (`RungeKutta.h`, `Rosenbrock.h`, `Maruyama.h`), and a controller
// chooses its length (`AdaptiveController.h`, `FixedController.h`). `Interior.h` sees to what happens inside an
// accepted step. There `EventSearch.h` finds roots, `EventFiring.h` decides on which side of one a sample goes on, and
// `Jumps.h` looks for jumps that spoil derivatives, in steps that `Resolving.h` may have refined for them. Their loops
// run while any lane needs them, with every update masked, so a sample's neighbours change nothing.
//
// `Seams.h` keeps a trial on one smooth piece of the slope, through `TimeSwitches.h`, `StateSwitches.h` and
// `Constraints.h`. `Signs.h` keeps a component on its side of zero. A stiff method's matrix is a `Matrix` or a
// `SparseMatrix`. `Elimination.h` chooses and orders it: at compile time for C++ (`Structure.h`), and through the
// extension for Python. The loops of `Indices.h` unroll or not by the type of their bounds, so the stages and the
// factors are each written once. For a traced slope, `_trace/stiffness.py` and `switches.py` write the further
// functions that the solver asks for.
//
// `Schedules.h` ends a trial at the next scheduled time, and acts there. It and `SaveView.h`, which writes the outputs,
// go through a sample's own times with an `Agenda`: one look for each entry if the list is in order, and a search
// otherwise. `JournalView.h` holds the logs and counts in the kernel. On the host, `Logs.h` finds their room, and
// solves again if it was too little.
//
// The solver's clock has the state's precision, since a consumer GPU is slow with doubles. `Clock.h` turns it into the
// user's times, and that code vanishes from a system that does not read `t`.
//
// A `SolvePlan` (`Prepare.h`) checks the options and makes the memory, and `solverJob` (`SolverJob.h`) puts the step's
// hidden columns before the user's. Typed calls and plugins share both.
//
// Dense output at order 8 needs more registers than the step itself. So `solve` is overloaded on a second type of
// options, which a braced list fits only if it has no output times and one span, and such a call compiles none of that
// code.
#pragma once

#include <eagle/ode/detail/AdaptiveController.h>
#include <eagle/ode/detail/FixedController.h>
#include <eagle/ode/detail/Interior.h>
#include <eagle/ode/detail/Maruyama.h>
#include <eagle/ode/detail/Rosenbrock.h>
#include <eagle/ode/detail/RungeKutta.h>
#include <eagle/ode/detail/Signs.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Method>
concept Adaptive = requires { Method::errorWeights; };

template <class Method>
concept Stiff = requires { Method::gamma; };

template <class Method>
concept Noisy = requires(Method method) { method.noise; };

template <class Method, class State, class... Columns> inline constexpr bool noiseAccepts = true;

template <class Noise, class State, class... Columns>
inline constexpr bool noiseAccepts<Stochastic<Noise>, State, Columns...> =
    (CallableWith<Noise, const Date<TimeOf<State>>&, const State&, const Increments<Noise, State>&, State&,
                  const Columns&...>);

/// Traced code can tell that no slope depends on its own component.
template <class Method, class System>
concept KeepsSigns = Adaptive<Method> && !requires { requires Calls<System>::Bare::signsAreFree; };

template <class Method, class System, class Controller> struct Step {
    Method method;
    System system;
    Controller controller;

    /// `dydt` is the slope at (t, y), carried from step to step; its first component is NaN at the start, and when the
    /// steps can get no shorter. `counts` has the accepted and the rejected trials, and `free` is for Signs.
    template <class Time, class Memory, class State, class Counts, class Dates, class Free, class Kept, class Marks,
              class Rest, class Agendas, class Journal, class Outputs, class Normals, class... Columns>
        requires(Calls<System>::template accepts<Time, State, Columns...> && noiseAccepts<Method, State, Columns...>)
    // NOLINTNEXTLINE(readability-function-cognitive-complexity): most of its branches are settled at compile time
    EAGLE_INLINE auto operator()(Time& t, Memory& memory, State& dydt, Counts& counts, const Ends<Time>& ends,
                                 const Dates& dates, [[maybe_unused]] Free& free, Kept& seamMemory, Marks& marks,
                                 [[maybe_unused]] Rest& remainder, Agendas& agendas, const Journal& journal,
                                 const Outputs& outputs, [[maybe_unused]] const Normals& normals, State& y,
                                 const Columns&... columns) const {
        const Time& to = ends[0];
        const Clock<Time, Dates> clock{to, dates};
        const auto withColumns = [&]([[maybe_unused]] const auto& change, const auto& function, auto&... arguments) {
            return EAGLE_CALL_OWN(function, arguments..., change(columns)...);
        };
        Piece<Time, switchCount<System>()> piece{};
        using Bound = Equations<System, componentCount<State>, Clock<Time, Dates>, decltype(piece),
                                decltype(withColumns), Journal>;
        const Bound equations{system, clock, piece, withColumns, journal};
        SeamsOf<System, Bound, State, Kept, Agendas> seams(equations, seamMemory, agendas, t, y);

        // What no smaller step could mend. With a branch each, nvcc would make the second check at every step.
        auto status = like(t, Status::Running);
        MaskOf<Time> leaps = false;
        const auto fresh = !aether::isfinite(plain(component(dydt, 0)));
        const auto renewed = fresh || seams.isStale();
        if (aether::any(renewed) || controller.mayBeHopeless) [[unlikely]] {
            status = select(controller.hopeless(y), Status::StepTooSmall, status);
            if (aether::any(renewed)) {
                const State slope = equations.slope(t, y);
                auto restarts = fresh;
                if constexpr (Adaptive<Method> && hasSeams<System, State>) {
                    // A long step from just after a jump would keep a Jacobian that no longer holds.
                    restarts |= seams.renew(controller, component(memory, 0), y, dydt, slope, status) && Stiff<Method>;
                }
                assign(renewed, dydt, slope);
                assign(restarts, memory, controller.start(t, ends, y, dydt));
                if constexpr (Adaptive<Method>) {
                    const auto cornered = fresh && counts[0] + counts[1] > 0;
                    leaps = leap(equations, cornered, component(memory, 0), t, ends, y, dydt);
                    status = select(cornered && !leaps, Status::StepTooSmall, status);
                }
                const auto hasEnd = Calls<System>::stops ? aether::abs(to - t) >= 0 : aether::isfinite(to - t);
                status = select(allFinite(y) && allFinite(dydt) && hasEnd, status, Status::NonFinite);
            }
        }

        // The step is the difference of two representable times, so the state never drifts from its clock.
        Trial<State> trial(t, controller.aim(memory, t, to), y, dydt);
        seams.shorten(trial);
        if constexpr (Calls<System>::stops)
            status = select(aether::isfinite(trial.nextTime), status, Status::NonFinite);
        Stepper<State, Bound, Normals, Rest> stepper(equations, method, normals, remainder, trial);
        TrailOf<Bound, State, (Adaptive<Method>)> trail(equations, trial, seams.ahead(), counts[0] + counts[1] == 0);
        if constexpr (decltype(trail)::resolves) {
            if constexpr (Calls<System>::stops) trail.shorten(trial);
            stepper.attempt(equations, trail.template resolving<(Stiff<Method>)>(controller), trial);
        } else {
            stepper.attempt(equations, controller, trial);
        }
        trial.ratio = select(leaps && trial.ratio > 0.0F, 0.0F, trial.ratio);
        status = select(trial.breaksPattern, Status::WrongPattern, status);

        // A trial that passes through or ends outside the slope's domain is rejected like an inaccurate one.
        const auto finiteSlope = allFinite(trial.nextSlope);  // apart, or nvcc would branch around it
        MaskOf<Time> finite = allFinite(trial.next) && finiteSlope && trial.ratio >= 0.0F;
        [[maybe_unused]] const Free known = free;
        if constexpr (KeepsSigns<Method, System>) Signs<Bound, State>(equations, trial, free).keep(controller, finite);
        const auto moves = seams.settle(controller, trial, finite, status);
        TrialResult<State, Bound> result{trial.nextTime, trial.next, trial.nextSlope, status, finite};
        result.accepted = result.finite && trial.ratio <= 1.0F && status == Status::Running;
        Interior<State, (Noisy<Method>), nudgeable<State, Columns...>(), Bound, Controller, Outputs>(
            equations, controller, outputs, result)
            .visit(stepper, trial, moves, marks, seams, trail);
        if constexpr (Bound::trails) {
            const auto passes = result.accepted && !result.fired;
            if constexpr (Noisy<Method>) {
                trail.move(passes, stepper.interpolant(equations, trial), result.t);
            } else {
                trail.move(passes, Unused{}, result.t);
            }
            if constexpr (Bound::timed || Bound::switches > 0) seams.noteCrossing(result, trail);
        }
        if constexpr (KeepsSigns<Method, System> && Bound::events + Bound::switches > 0) {
            // A step that is cut short may have crossed zero where the solution does not.
            free = select(result.accepted && !result.fired && result.t == trial.nextTime, free, known);
        }
        t = select(result.accepted, result.t, t);
        assign(result.accepted, y, result.y);
        assign(result.accepted, dydt, result.dydt);
        counts[0] += convert<stl::uint32_t>(result.accepted);
        counts[1] += convert<stl::uint32_t>(!result.accepted);
        status = result.status;
        MaskOf<Time> acted = false;
        if constexpr (Bound::schedules > 0) {
            acted = seams.act(result.accepted, t, y, status, trail);
            if constexpr (Bound::events > 0) forgetSurfaces<Bound::events>(acted, marks);
        }

        [[maybe_unused]] const Memory planned = memory;
        auto stuck = controller.plan(memory, trial, result.finite, t, ends);
        if constexpr (!Adaptive<Method>) stuck = stuck && !acted;
        if constexpr (Adaptive<Method>) stuck = seams.resume(stuck, memory, planned, result.accepted);
        const auto isSound = seams.leave(t, result.accepted, result.finite, result.fired || acted || leaps);
        if constexpr (Adaptive<Method> && Calls<System>::stops)
            controller.ignoreFarEnd(component(memory, 0), t, clock.elapsed(t));
        if (const auto goesOn = result.accepted && isSound && status == Status::Running; aether::any(goesOn)) {
            auto answer = Calls<System>::afterStep(system, clock.dateOf(t), y, columns...);
            if constexpr (decltype(trail)::resolves && Calls<System>::stops) {
                const auto isAtRoot = result.fired || seams.isAtSwitch(t) || trial.h == 0;  // or settles after one
                status = select(goesOn, trail.heed(Shaped<Status, Time>(answer), goesOn, t, isAtRoot), status);
            } else {
                status = select(goesOn, answer, status);
            }
        }
        if constexpr (firesEvents<Bound, State>) {
            controller.afterEvent(component(memory, 0), trial, result.fired, t);
            const auto stopped = result.fired && status != Status::Running && status != Status::StepTooSmall &&
                                 status != Status::NonFinite;
            leaveSurfaces(equations, stopped, marks, trial.h, t, y, dydt);
        }
        if constexpr (Bound::trails)
            trail.note(result.accepted && t == to && status == Status::Running, Leg::End, 0, clock.dateOf(t), y, dydt);
        if constexpr (Adaptive<Method>) {
            component(dydt, 0) = select(stuck, Time(notANumber<Element<Time>>), component(dydt, 0));
            stuck = stuck && !result.finite;
        }
        const auto own =
            select(result.accepted && t == to, Status::Done,
                   select(stuck, select(result.finite, Status::StepTooSmall, Status::NonFinite), Status::Running));
        return select(status == Status::Running, own, status);
    }

private:
    /// Returns those of the samples whose steps can get no shorter that may leap, by `length`. With constraints, a leap
    /// might land on another branch of their solutions.
    template <class Equations, class Mask, class Time, class State>
    EAGLE_INLINE Mask leap(const Equations& equations, const Mask& cornered, Time& length, const Time& t,
                           const Ends<Time>& ends, const State& y, const State& dydt) const {
        if (hasConstraints<System, State> || !aether::any(cornered)) [[likely]]
            return false;
        Time far = 0;
        const Mask leaps = cornered && controller.mayLeap(equations, far, t, ends, y, dydt);
        length = select(cornered, far, length);
        return leaps;
    }

    template <class State, class Equations, class Normals, class Rest> EAGLE_HD static auto stepperFor() {
        if constexpr (Noisy<Method>) {
            return static_cast<Maruyama<Equations, decltype(Method::noise), Normals, Rest, State>*>(nullptr);
        } else if constexpr (Stiff<Method>) {
            return static_cast<Rosenbrock<Method, typename Calls<System>::Bare, State>*>(nullptr);
        } else {
            return static_cast<RungeKutta<Method, State>*>(nullptr);
        }
    }

    template <class State, class Equations, class Normals, class Rest>
    using Stepper = stl::remove_pointer_t<decltype(stepperFor<State, Equations, Normals, Rest>())>;

    template <class State, class... Columns> EAGLE_HD static constexpr bool nudgeable() {
        if constexpr (depthOf<Component<State>> > 0) {
            return holdsNoVariables<typename Calls<System>::Bare>() && !(TableOfVariables<Columns> || ...);
        } else {
            return false;
        }
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
