// Says what to write where a method, a system and a type of state do not fit.
#pragma once

#include <eagle/ode/WithEvent.h>
#include <eagle/ode/detail/Step.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using aether::detail::keepsWrites;

template <class Method, class System, class State, class... Arguments> EAGLE_HD constexpr void checkTypes() {
    using Number = Component<State>;
    using Real = RealOf<State>;
    using Bare = typename Calls<System>::Bare;
    static_assert(Calls<System>::template accepts<Real, State, Arguments...>,
                  "a system's operator() is const and takes (t, y, dydt, columns...). A stop rule's, an event "
                  "function's and an action's take (t, y, columns...). All but dydt and an action's y are const. With "
                  "Duals, an event's t is one too. t has double precision, also for a state of floats. A schedule's "
                  "action takes (t, y, j, columns...), and an observer (t, y, seen, columns...)");
    static_assert(noiseAccepts<Method, State, Arguments...>,
                  "a noise's operator() is const and takes (t, y, dW, dy, columns...). All but dy are const");
    static_assert(
        Switched<Bare> || keepsWrites<const Bare, const Date<Real>&, const State&, State&, const Arguments&...>,
        "the system takes dydt by value, so its slope would be lost. Declare dydt as a reference: auto&");
    static_assert(
        Calls<System>::template keepsWrites<Real, State, Arguments...>,
        "an event's action takes y by value, so its change would be lost. Declare y as a reference: auto&, "
        "or const auto& if the action only reads it. So must a schedule's action, and an observer its `seen`");
    static_assert(stl::is_same_v<Component<typename Calls<System>::template Seen<State>>, Number>,
                  "what an observer saves is a number of the state's type, or a Vec of them");
    if constexpr (Noisy<Method>) {
        using Noise = decltype(Method::noise);
        static_assert(keepsWrites<const Noise, const Date<Real>&, const State&, const Increments<Noise, State>&, State&,
                                  const Arguments&...>,
                      "the noise takes dy by value, so its kick would be lost. Declare dy as a reference: auto&");
    }
    static_assert(
        !requires { &Bare::massMatrix; } || HasMass<Bare>,
        "declare it as: static constexpr double massMatrix(int row, int column)");
    static_assert(
        !requires { &Bare::dependsOn; } || HasPattern<Bare>,
        "declare it as: static constexpr bool dependsOn(int slope, int component)");
    static_assert(Stiff<Method> || !HasMass<Bare>, "a system with a mass matrix needs Rodas5P or Rosenbrock43");
    static_assert(!Calls<System>::timed || !Noisy<Method>,
                  "EulerMaruyama has no switch times: let its step divide them");
    static_assert(!Calls<System>::timed || depthOf<Number> == 0,
                  "switch times have no derivatives: with Duals, put an event at each jump that the variables move");
    if constexpr (Stiff<Method> && !HasJacobian<Bare>) {
        constexpr int atOnce = Jacobian<Bare, State>::atOnce;
        static_assert(Calls<Bare>::template accepts<Dual<Number, atOnce>, Tangent<State, atOnce>, Arguments...>,
                      "a Rosenbrock method finds the Jacobian by calling the system on Duals: declare t and y as "
                      "const auto&, and dydt as auto&");
    }
    if constexpr (Calls<System>::events > 0 && depthOf<Number> > 0) {
        static_assert(depthOf<Number> == 1, "events carry first derivatives only, so their Duals cannot be nested");
        static_assert(!HasMass<Bare>, "with a mass matrix, the time of an event has no derivative: drop the Duals");
        static_assert(!Noisy<Method>, "the time of an event on a random path has no derivative: drop the Duals");
    }
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
    static_assert(aether::detail::never<State>,
                  "the solver must be able to see NaN: drop -ffast-math, or add -fno-finite-math-only after it");
#endif
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
