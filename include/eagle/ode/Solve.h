// Solves one initial value problem for each sample, each with its own step sizes.
#pragma once

#include <eagle/ode/Options.h>
#include <eagle/ode/detail/AdaptiveStep.h>

namespace eagle::ode {

/// How each sample ended. `steps` counts trials, the rejected ones included.
template <class Real> struct Solution : Outcome {
    Array<Real> time;  ///< the time of the state left in y
};

inline namespace EAGLE_ABI {

/// Advances y, in place, by `system(t, y, dydt, columns...)`. A sample that fails keeps its last accepted state.
template <class Method, class System, class State, class... Columns>
auto solve(const Target& target, Method /*method*/, const System& system, const Options& options, const Array<State>& y,
           const Columns&... columns) {
    using Real = detail::Component<State>;
    static_assert(std::is_same_v<Real, double> || std::is_same_v<Real, float>,
                  "the state is a float or a double, or a Vec of them");
    static_assert(
        detail::Calls<System>::template accepts<Real, State,
                                                eagle::detail::Argument<eagle::detail::ViewOf<Columns>, 1>...>,
        "a system's operator() is const and takes (t, y, dydt, columns...), and a stop rule's takes "
        "(t, y, columns...). All but dydt are const");
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
    static_assert(aether::detail::never<State>,
                  "the solver must be able to see NaN: drop -ffast-math, or add -fno-finite-math-only after it");
#endif
    detail::check<Real>(options);

    using Step = detail::AdaptiveStep<Method, System, Real>;
    const auto from = static_cast<Real>(options.from);
    const auto to = static_cast<Real>(options.to);
    const Step step{system, to, static_cast<Real>(options.relTol),
                    std::max(static_cast<Real>(options.absTol), std::numeric_limits<Real>::min())};
    const Real wanted = options.firstStep > 0 ? options.firstStep : std::abs(to - from) / 10'000;
    const Real least = 4 * (Step::fewestUlps * std::abs(from) + std::numeric_limits<Real>::min());
    const Real firstStep = std::copysign(std::max(wanted, least), to - from);

    eagle::detail::Binder binder(detail::solveName, target, /*hiddenColumns=*/3);
    const auto time = eagle::detail::Handles::wrap<Array<Real>>(binder.allocate(y.size(), sizeof(Real)));
    const Outcome outcome = eagle::detail::runUntilDone(
        binder, step, {options.maxSteps, options.progress}, eagle::detail::OutputColumn<Real>{time, from},
        local(firstStep), local(State{std::numeric_limits<Real>::quiet_NaN()}), y, columns...);
    return Solution<Real>{outcome, time};
}

}  // namespace EAGLE_ABI
}  // namespace eagle::ode
