// The solver as a body for runUntilDone: try one step, keep it or not, and choose the next.
#pragma once

#include <eagle/ode/WithStop.h>
#include <eagle/ode/detail/RungeKutta.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

// A step size needs few digits. On a GPU each of these is a couple of instructions, where the exact form takes dozens.
template <class Number> EAGLE_INLINE Number roughQuotient(Number a, Number b) {
#ifdef __CUDA_ARCH__
    if constexpr (stl::is_same_v<Number, double>) {
        asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(b));
        return a * b;
    } else
#endif
    {
        return a / b;
    }
}

template <class Floats> EAGLE_INLINE Floats roughPower(Floats base, Floats exponent) {
#ifdef __CUDA_ARCH__
    if constexpr (stl::is_same_v<Floats, float>) {
        return __powf(base, exponent);
    } else
#endif
    {
        return aether::pow(base, exponent);
    }
}

template <class State> EAGLE_INLINE auto allFinite(const State& y) {
    auto finite = aether::isfinite(component(y, 0));
    EAGLE_UNROLL
    for (int c = 1; c < componentCount<State>; ++c) finite &= aether::isfinite(component(y, c));
    return finite;
}

template <class Method, class System, class Real> struct AdaptiveStep {
    System system;
    Real to;
    Real relTol;
    Real absTol;  // never zero

    /// `proposal` is the step to try, with the sign of time's direction. `dydt` is the slope at (t, y), carried from
    /// step to step; its first component is NaN at the start.
    template <class Number, class State, class... Columns>
        requires(Calls<System>::template accepts<Number, State, Columns...>)
    EAGLE_INLINE auto operator()(Number& t, Number& proposal, State& dydt, State& y, const Columns&... columns) const {
        const auto slope = [&](const Number& time, const State& state) {
            State rate{};
            Calls<System>::slope(system, time, state, rate, columns...);
            return rate;
        };

        // What no smaller step could mend.
        auto status = like(t, Status::Running);
        if (const auto fresh = !aether::isfinite(component(dydt, 0)); aether::any(fresh)) [[unlikely]] {
            dydt = select(fresh, slope(t, y), dydt);
            status = select(allFinite(y) && allFinite(dydt), status, Status::NonFinite);
        }
        if (relTol < roundOff) [[unlikely]] {
            status = select(status == Status::Running && belowRoundOff(y), Status::StepTooSmall, status);
        }

        // The step is the difference of two representable times, so the state never drifts from its clock.
        const auto last = aether::abs(proposal) >= aether::abs(to - t);
        const Number nextTime = select(last, to, t + proposal);
        const Number h = nextTime - t;
        const Trial<State> trial = RungeKutta<Method, State>().attempt(slope, t, h, nextTime, y, dydt);
        const auto ratio = errorRatio(h, y, trial);

        // A trial that passes through or ends outside the slope's domain is rejected like an inaccurate one.
        const auto finite =
            allFinite(trial.next) && allFinite(trial.nextSlope) && ratio == ratio;  // NOLINT(misc-redundant-expression)
        const auto accepted = finite && ratio <= 1.0F && status == Status::Running;
        t = select(accepted, nextTime, t);
        y = select(accepted, trial.next, y);
        dydt = select(accepted, trial.nextSlope, dydt);
        proposal = h * convert<Real>(select(finite, stepFactor(ratio), leastFactor));

        if (aether::any(accepted)) {
            status = select(accepted, Calls<System>::afterStep(system, t, y, columns...), status);
        }
        const auto stuck = aether::abs(proposal) <= fewestUlps * aether::abs(t) + aether::detail::smallestNormal<Real>;
        const auto own =
            select(accepted && last, Status::Done,
                   select(stuck, select(finite, Status::StepTooSmall, Status::NonFinite), Status::Running));
        return select(status == Status::Running, own, status);
    }

    /// A step below this share of |t| could round back to the step that was just rejected.
    static constexpr Real fewestUlps = 8 * aether::detail::epsilon<Real>;

private:
    static constexpr Real roundOff = aether::detail::epsilon<Real> / 2;
    static constexpr float safety = 0.9F;
    static constexpr float leastFactor = 0.2F;
    static constexpr float mostFactor = 5.0F;

    /// The largest error of a component over its tolerance, as a float. NaN if any error is.
    template <class Number, class State>
    EAGLE_INLINE auto errorRatio(const Number& h, const State& y, const Trial<State>& trial) const {
        auto worst = like(h, 0.0F);
        EAGLE_UNROLL
        for (int c = 0; c < componentCount<State>; ++c) {
            const Number& before = component(y, c);
            const Number& after = component(trial.next, c);
            const Number larger = select(aether::abs(before) > aether::abs(after), before, after);
            const Number tolerance = absTol + relTol * aether::abs(larger);
            const auto ratio = convert<float>(roughQuotient(h * component(trial.errorRate, c), tolerance));
            worst = aether::max(worst, aether::abs(ratio));
        }
        return worst;
    }

    /// The gentler exponent after an accepted step makes fewer rejections.
    template <class Floats> EAGLE_INLINE static Floats stepFactor(Floats ratio) {
        const Floats bounded = select(ratio > 1e-20F, aether::min(ratio, 1e20F), 1e-20F);
        const Floats exponent = select(ratio <= 1.0F, -1.0F / (Method::order + 1), -1.0F / Method::order);
        return aether::min(aether::max(safety * roughPower(bounded, exponent), leastFactor), mostFactor);
    }

    /// Whether the tolerance asks for more digits than some component has.
    template <class State> EAGLE_INLINE auto belowRoundOff(const State& y) const {
        auto below = like(component(y, 0), false);
        EAGLE_UNROLL
        for (int c = 0; c < componentCount<State>; ++c) {
            below = below || (roundOff - relTol) * aether::abs(component(y, c)) > absTol;
        }
        return below;
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
