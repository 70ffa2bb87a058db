// Makes the steps that derivatives will follow resolve a steep front in the slope, such as that of tanh(y / 1e-6).
//
// A solve may cross such a front in one short step, since the state's error shrinks with the step. That of its
// derivatives does not. So here a step's error must also be small beside what the slope's change does in that step.
// A front that even the shortest such step does not resolve counts as a jump.
#pragma once

#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What a stepper sees of an AdaptiveController.
template <class Controller, class Equations, class Time, bool IsStiff> struct Resolving {
    using Real = Element<Time>;

    const Controller& controller;
    const Real* absTol;
    MaskOf<Time> isOn;
    Time elapsed;
    MaskOf<Time>& isUnresolved;

    template <class State, class... Errors>
    EAGLE_INLINE auto errorRatio(const Trial<State>& trial, const Time& scale, const Errors&... errors) const {
        const auto ratio = controller.errorRatio(trial, scale, errors...);
        if (!aether::any(isOn)) return ratio;
        Time worst = 0;
        Time allErrors = 0;
        Time allAllowed = 0;
        forComponents<State>([&](int c) {
            if (Equations::rateOf(c, Real(1)) == 0) return;  // a constraint's error need not shrink with the step
            const Time bend = productOf(trial.h, component(trial.nextSlope, c) - component(trial.dydt, c));
            const Time size = aether::abs(component(trial.y, c));
            const Real least = absTol[c] * 0x1p-20F;
            const Time move = aether::abs(component(trial.next, c) - component(trial.y, c));
            const Time floor = multiplyAdd(ofMove, move, multiplyAdd(16 * epsilon<Real>, size, least));
            Time error = 0;
            ((error = aether::max(error, aether::abs(scale * component(errors, c)))), ...);
            worst = aether::max(worst, error / multiplyAdd(ofBend, aether::abs(bend), floor));
            allErrors += error;
            allAllowed += multiplyAdd(ofAllMoves, move, multiplyAdd(epsilon<Real> / 16, size, least));
        });
        const auto whole = convert<float>(IsStiff ? Time(0) : allErrors / allAllowed);
        const auto own = aether::max(convert<float>(worst), whole);
        const auto isShortest = aether::abs(trial.h) < shortestShare * elapsed;
        const auto isLast = isShortest || aether::abs(trial.h) <= 64 * shortestStep(trial.t);
        isUnresolved = isOn && ((isShortest && own > 10.0F) || (isLast && whole > 10.0F));
        return select(isOn && own > ratio && !isLast, own, ratio);
    }

    // At a kink, an explicit method's estimate is now and then near zero by chance. With a Rosenbrock method's share,
    // that spoilt the derivatives across a steep ramp in 6% of the samples.
    static constexpr Real ofBend = IsStiff ? 1e-4F : 1e-6F;
    static constexpr Real ofMove = 1e-6F;

    // An explicit method's estimate is a sum of slopes, so it sees errors well below the state's rounding. Those count
    // only over the whole state, since one component's rounding may be noise in the slope of another.
    static constexpr Real ofAllMoves = 3e-5F;

    // Of the time since the start. In shorter steps, rounding spoils the derivatives across a front.
    static constexpr Real shortestShare = sizeof(Real) == sizeof(float) ? 0x1p-16F : 0x1p-35F;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
