// Inside a plugin: the program that solves an ODE. It has the job of an ode::solve, and `Plain` is as for that job.
#pragma once

#include <eagle/ode/detail/SolverJob.h>
#include <eagle/plugin/detail/Declaration.h>

namespace eagle::plugin::detail {

namespace solver = eagle::ode::detail;

template <class Noise, Generator G> struct NoisyMethod {
    static constexpr Generator generator = G;

    solver::Stochastic<Noise> method;
    const char* column;
};

template <class Method> inline constexpr const char* methodName = Method::name;
template <class Noise> inline constexpr const char* methodName<solver::Stochastic<Noise>> = "EulerMaruyama";

template <class State> struct SolveSlot : EagleSolveSlot {
    double absTol[aether::detail::componentCount<State>];
};

template <bool Plain, class Method, class System, class State, class Slots, class Filled> struct OdeProgram;
template <bool Plain, class Method, class System, class State, class... Slots, class... Filled>
struct OdeProgram<Plain, Method, System, State, List<Slots...>, List<Filled...>> {
    using Block = RowOf<SolveSlot<State>, Slots...>;
    static constexpr const char* method = methodName<Method>;
    static constexpr bool adaptive = solver::Adaptive<Method>;
    static constexpr bool stops = solver::Calls<System>::stops;
    static constexpr int logs = solver::Calls<System>::logs;
    using Seen = typename solver::Calls<System>::template Seen<State>;
    static constexpr int observed = solver::Calls<System>::observes ? componentsOf<Seen> : -1;

    using Job = decltype(solver::solverJob<Plain, State>(stl::declval<Method>(), stl::declval<System>(), {}, nullptr,
                                                         {}, stl::declval<ViewOf<Slots>>()..., Filled{}...));

    Method stepper;
    System system;

    EAGLE_INLINE Job job(const Block& block, unsigned thread) const {
        return block.apply([&](const SolveSlot<State>& solve, const Slots&... slots) {
            return solver::solverJob<Plain, State>(stepper, system, solve, solve.absTol, {thread},
                                                   slots.view(thread)..., Filled{}...);
        });
    }
};

template <class Method, class System, class State, class... Slots, class... Filled>
EAGLE_HD constexpr void checkOde(List<Slots...>, List<Filled...>) {
    solver::checkTypes<Method, System, State, core::Argument<ViewOf<Slots>, 1>..., core::Argument<Filled, 1>...>();
}

template <bool Plain, class Method, class System, class Y, class... Items>
EAGLE_HD constexpr auto declareOde(const Method& method, const System& system, const Y& y, const Items&... items) {
    static_assert(Declarable<Y> && (Declarable<Items> && ...),
                  "after its method and its system, EAGLE_ODE_PLUGIN takes columns such as "
                  "eagle::plugin::state<double>(\"y\")");
    using State = typename Y::Value;
    static_assert(Y::role == Role::State && stl::is_floating_point_v<Component<State>>,
                  "an ODE's first column is its state: a float, a double, or a Vec of them");
    static_assert((stl::bool_constant<Items::traits.inOde>::value && ...),
                  "an ODE's further columns are inputs, input rows, parameters, tables and the index");
    using Filled = typename DerivedOf<Y, Items...>::Type;
    if constexpr (requires { method.column; }) {
        using Stepper = decltype(Method::method);
        checkOde<Stepper, System, State>(SlotsOf<Items...>{}, Filled{});
        using Noise = decltype(plugin::random<Component<State>, Method::generator>(""));
        return Declaration<OdeProgram<Plain, Stepper, System, State, SlotsOf<Noise, Y, Items...>, Filled>, Noise, Y,
                           Items...>{{method.method, system}, {{{Noise{method.column}}, {y}, {items}...}}};
    } else {
        checkOde<Method, System, State>(SlotsOf<Items...>{}, Filled{});
        return Declaration<OdeProgram<Plain, Method, System, State, SlotsOf<Y, Items...>, Filled>, Y, Items...>{
            {method, system}, {{{y}, {items}...}}};
    }
}

}  // namespace eagle::plugin::detail
