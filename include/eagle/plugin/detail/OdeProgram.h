// Inside a plugin: the program that solves an ODE. It has the job of an ode::solve that may save output.
#pragma once

#include <eagle/ode/detail/StepFor.h>
#include <eagle/plugin/detail/Declaration.h>

namespace eagle::plugin::detail {

namespace solver = eagle::ode::detail;

template <class Noise> struct NoisyMethod {
    solver::Stochastic<Noise> method;
    const char* column;
};

template <class Method> inline constexpr const char* methodName = Method::name;
template <class Noise> inline constexpr const char* methodName<solver::Stochastic<Noise>> = "EulerMaruyama";

template <class State> struct SolveSlot : EagleSolveSlot {
    double absTol[aether::detail::componentCount<State>];
};

/// An ODE's only random column is that of its noise.
template <class View>
using SolverView = stl::conditional_t<stl::is_same_v<View, core::RandomView<typename View::Element>>,
                                      solver::NoiseView<typename View::Element>, View>;

template <class Method, class System, class State, class Slots> struct OdeProgram;
template <class Method, class System, class State, class... Slots>
struct OdeProgram<Method, System, State, List<Slots...>> {
    using Real = Component<State>;
    using Block = RowOf<SolveSlot<State>, Slots...>;
    static constexpr const char* method = methodName<Method>;
    static constexpr bool adaptive = solver::Adaptive<Method>;
    static constexpr bool stops = solver::Calls<System>::stops;

    using Step =
        decltype(solver::stepFor<State>(stl::declval<Method>(), stl::declval<System>(), EagleSolveSlot{}, nullptr));
    using Memory = typename decltype(Step::pace)::Memory;
    using Nothing = solver::ConstantView<Real>;

    template <class... Rest>
    using JobWith =
        core::Job<Step, solver::ClockView<Real>, core::LocalView<Memory>, core::LocalView<State>,
                  core::OutputView<Vec<stl::uint32_t, 2>>, solver::EndsView<Real>,
                  decltype(solver::datesView<stops>(solver::Spans<Real>{})),
                  decltype(solver::eventMemoryView<System, State>()),
                  decltype(solver::remainderView<Method, System, State>()), solver::SaveView<State>, Rest...>;

    // With noise, the first column is the step's random stream.
    using Job = stl::conditional_t<solver::Noisy<Method>, JobWith<SolverView<ViewOf<Slots>>...>,
                                   JobWith<Nothing, ViewOf<Slots>...>>;

    Method stepper;
    System system;

    EAGLE_INLINE Job job(const Block& block, unsigned thread) const {
        return block.apply([&](const SolveSlot<State>& solve, const Slots&... slots) {
            if constexpr (solver::Noisy<Method>) {
                return jobWith(solve, SolverView<ViewOf<Slots>>{slots.view(thread)}...);
            } else {
                return jobWith(solve, Nothing{}, slots.view(thread)...);
            }
        });
    }

private:
    EAGLE_INLINE static solver::TimeSource sourceOf(const EagleTime& time) {
        return {time.value, time.doubles, time.floats, time.stride};
    }

    template <class... Rest> EAGLE_INLINE Job jobWith(const SolveSlot<State>& solve, const Rest&... rest) const {
        const solver::Spans<Real> spans{sourceOf(solve.from), sourceOf(solve.to), stops};
        const solver::ClockView<Real> clock{{}, spans, static_cast<double*>(solve.time)};
        const core::LocalView<State> slope{{}, solver::noSlope<State>()};
        const core::OutputView<Vec<stl::uint32_t, 2>> trials{{{}, solve.counts, solve.length}, {}};
        const solver::EndsView<Real> ends{
            {}, spans, static_cast<Real>(solve.largestStep), static_cast<Real>(solve.step)};
        const solver::SaveView<State> outputs{spans,
                                              static_cast<const double*>(solve.saveAt),
                                              solve.saveCount,
                                              static_cast<Real*>(solve.saved),
                                              solve.counts + 2 * solve.length,
                                              solve.length};
        return {
            solver::stepFor<State>(stepper, system, solve, solve.absTol),
            {{clock}, {}, {slope}, {trials}, {ends}, {solver::datesView<stops>(spans)}, {}, {}, {outputs}, {rest}...}};
    }
};

template <class Item> EAGLE_HD constexpr bool suitsAnOde() {
    if constexpr (requires { Item::role; }) {
        constexpr Role role = Item::role;
        return role == Role::Input || role == Role::Parameter || role == Role::Table || role == Role::Index;
    } else {
        return true;  // a starting body
    }
}

template <class Method, class System, class State, class... Slots> EAGLE_HD constexpr void checkOde(List<Slots...>) {
    solver::checkTypes<Method, System, State, core::Argument<ViewOf<Slots>, 1>...>();
}

template <class Method, class System, class Y, class... Items>
EAGLE_HD constexpr auto declareOde(const Method& method, const System& system, const Y& y, const Items&... items) {
    static_assert(Declarable<Y> && (Declarable<Items> && ...),
                  "after its method and its system, EAGLE_ODE_PLUGIN takes columns such as "
                  "eagle::plugin::state<double>(\"y\")");
    using State = typename Y::Value;
    static_assert(Y::role == Role::State && stl::is_floating_point_v<Component<State>>,
                  "an ODE's first column is its state: a float, a double, or a Vec of them");
    static_assert((suitsAnOde<Items>() && ...),
                  "an ODE's further columns are inputs, parameters, tables and the index");
    if constexpr (requires { method.column; }) {
        using Stepper = decltype(Method::method);
        checkOde<Stepper, System, State>(SlotsOf<Items...>{});
        using Noise = decltype(plugin::random<Component<State>>(""));
        return Declaration<OdeProgram<Stepper, System, State, SlotsOf<Noise, Y, Items...>>, Noise, Y, Items...>{
            {method.method, system}, {{{Noise{method.column}}, {y}, {items}...}}};
    } else {
        checkOde<Method, System, State>(SlotsOf<Items...>{});
        return Declaration<OdeProgram<Method, System, State, SlotsOf<Y, Items...>>, Y, Items...>{{method, system},
                                                                                                 {{{y}, {items}...}}};
    }
}

}  // namespace eagle::plugin::detail
