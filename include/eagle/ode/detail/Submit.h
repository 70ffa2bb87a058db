// Checks the types of a call of solve, binds its columns, and submits the solver's job.
#pragma once

#include <eagle/ode/EulerMaruyama.h>
#include <eagle/ode/detail/Prepare.h>
#include <eagle/ode/detail/SolverJob.h>
#include <eagle/random/Tally.h>
#include <eagle/records/Records.h>
#include <eagle/records/StackColumn.h>
#include <eagle/run/RunUntilDone.h>

#include <tuple>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Method> Method inKernel(const Method& method) { return method; }
template <class Noise, class Streams> Stochastic<Noise> inKernel(const EulerMaruyama<Noise, Streams>& method) {
    return {method.noise};
}

template <class Column>
inline constexpr bool hasEffects = eagle::detail::StreamsHandle<Column> || std::is_same_v<Column, Tally>;
template <class T> inline constexpr bool hasEffects<eagle::detail::BatchedTally<T>> = true;
template <class T> inline constexpr bool hasEffects<Records<T>> = true;
template <class T> inline constexpr bool hasEffects<eagle::detail::StackColumn<T>> = true;
template <class T> inline constexpr bool hasEffects<eagle::detail::RowColumn<T, true>> = true;

template <bool Plain, class Method, class System, class State, class... Columns>
auto submit(Binder binder, const Method& method, const System& system, const Options& options, const Array<State>& y,
            const Columns&... columns) {
    static_assert(aether::detail::Continuous<aether::detail::Plain<Component<State>>>,
                  "the state is a float, a double, a SoftDouble or a Dual, or a Vec of them");
    static_assert(!(hasEffects<Columns> || ...),
                  "a system and its events are also called on trial states, so they cannot draw, deposit or write. "
                  "Give noise to EulerMaruyama, keep a sum in a component of y, log events with logged(), and pass a "
                  "row as row(in(array))");
    using Real = RealOf<State>;
    using eagle::detail::ViewOf;
    checkTypes<decltype(inKernel(method)), System, State, eagle::detail::Argument<ViewOf<Columns>, 1>...>();

    using eagle::detail::viewOf;
    using Seen = typename Calls<System>::template Seen<State>;
    constexpr int logs = Calls<System>::logs;
    static std::array<std::atomic<double>, logs> rowsEach{};
    SolvePlan<Real, double, (logs > 0)> plan(binder, options,
                                             {Method::name,
                                              Adaptive<Method>,
                                              Stiff<Method>,
                                              Calls<System>::stops,
                                              !Plain,
                                              componentCount<State>,
                                              sizeof(State),
                                              sizeof(Seen),
                                              {rowsEach}},
                                             y.size());
    const auto solve = [&](const auto&... views) {
        const auto job = solverJob<Plain, State>(inKernel(method), system, plan.slot, plan.absTol.data(), {}, views...);
        eagle::detail::bindBody(binder, job.body);
        eagle::detail::Program program = eagle::detail::untilDoneProgram(job);
        if constexpr (logs > 0) program.orderKernel = eagle::detail::ownOrderKernel<State>();
        return plan.submit(std::move(program));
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
    if constexpr (Plain && logs == 0) {
        return solution.typed<Real>();
    } else {
        return SavedSolution<State, Seen>(solution);
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
