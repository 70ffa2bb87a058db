// Checks the types of a call of solve, binds its columns, and submits the solver's job.
#pragma once

#include <eagle/ode/EulerMaruyama.h>
#include <eagle/ode/detail/Prepare.h>
#include <eagle/ode/detail/SolverJob.h>
#include <eagle/random/Tally.h>
#include <eagle/run/RunUntilDone.h>

#include <tuple>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Method> Method inKernel(const Method& method) { return method; }
template <class Noise> Stochastic<Noise> inKernel(const EulerMaruyama<Noise>& method) { return {method.noise}; }

template <class Column>
inline constexpr bool hasEffects = std::is_same_v<Column, Random> || std::is_same_v<Column, Tally>;
template <class T> inline constexpr bool hasEffects<eagle::detail::RandomColumn<T>> = true;

template <bool Plain, class Method, class System, class State, class... Columns>
auto submit(Binder binder, const Method& method, const System& system, const Options& options, const Array<State>& y,
            const Columns&... columns) {
    static_assert(aether::detail::Continuous<aether::detail::Plain<Component<State>>>,
                  "the state is a float, a double, a SoftDouble or a Dual, or a Vec of them");
    static_assert(!(hasEffects<Columns> || ...),
                  "a system and its events are also called on trial states, so they cannot draw or deposit. Give noise "
                  "to EulerMaruyama, and keep a sum in a component of y, to tally afterwards");
    using Real = RealOf<State>;
    using eagle::detail::ViewOf;
    checkTypes<decltype(inKernel(method)), System, State, eagle::detail::Argument<ViewOf<Columns>, 1>...>();

    using eagle::detail::viewOf;
    const SolvePlan<Real> plan(binder, options,
                               {Method::name, Adaptive<Method>, Stiff<Method>, Calls<System>::stops, !Plain,
                                componentCount<State>, sizeof(State)},
                               y.size());
    const auto solve = [&](const auto&... views) {
        const auto job = solverJob<Plain, State>(inKernel(method), system, plan.slot, plan.absTol.data(), views...);
        eagle::detail::bindBody(binder, job.body);
        return plan.submit(eagle::detail::untilDoneProgram(job));
    };
    const std::tuple views{viewOf(binder, y), viewOf(binder, columns)...};  // braces bind from left to right
    const AnySolution solution = std::apply(
        [&](const auto&... own) {
            if constexpr (Noisy<Method>) {
                if (method.random.size() != y.size()) {
                    eagle::detail::fail(solveName, "the Random has ", method.random.size(), " streams, but y has ",
                                        y.size(), " samples");
                }
                binder.nameNext("a Random");
                return solve(viewOf(binder, method.random.template as<Real>()), own...);
            } else {
                return solve(own...);
            }
        },
        views);
    if constexpr (Plain) {
        return solution.typed<Real>();
    } else {
        return SavedSolution<State>(solution);
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
