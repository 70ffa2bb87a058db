// Step sizes from an error estimate. A sample remembers the length of its next trial.
//
// With r the error over the tolerance and p the order, the next step is 0.9 r^(-1/(p+1)) times an accepted one, or 0.9
// r^(-1/p) times a rejected one, and from 0.2 to 5 times as long. Where that length has shrunk since the last accepted
// step, the methods of order 8 shorten it as much again, to 0.6 of it at the least.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/ode/detail/Clock.h>
#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Real, int Components, int Order> struct AdaptiveController {
    // Where the steps must keep shrinking, as on the way to a periapsis, the long ones of a high order would be
    // rejected in turn. So such a method also remembers what share its next trial is of what the last accepted step
    // asked for. On the Kepler orbits that spares 15% of the trials. At orders 4 and 5 it spared none, and cost 8% on a
    // CPU.
    static constexpr bool predicts = Order >= 8;

    template <class Time> using MemoryOf = stl::conditional_t<predicts, Vec<Time, 2>, Time>;
    using Memory = MemoryOf<Real>;
    static constexpr Real roundOff = epsilon<Real> / 2;

    Real relTol;
    Real absTol[Components];  // never zero
    Real firstStep;           // zero to choose one
    Real largestShare;        // of the span; 1 if the user has chosen the largest step
    bool mayBeHopeless;       // whether relTol is below roundOff

    template <class Time, class State>
    EAGLE_INLINE MemoryOf<Time> start(const Time& t, const Ends<Time>& ends, const State& y, const State& dydt) const {
        const Time wanted = firstStep > 0 ? Time(firstStep) : guess(aether::abs(ends[0] - t), y, dydt);
        const Time length = aether::min(aether::max(wanted, 4 * shortestStep(t)), ends[1]);
        return build<MemoryOf<Time>>([&](int k) { return k == 0 ? length : Time(noTrend); });
    }

    /// A jump that is too small to matter, in a component whose slope has this size.
    template <class Time> EAGLE_INLINE Time negligibleJump(int c, const Time& slope) const {
        return multiplyAdd(relTol / 100, slope, absTol[c] / 1024);
    }

    /// For a sample whose steps can get no shorter. A jump in the slope may fail the tolerance however short the step,
    /// and the error of crossing it is then that of rounding its time. So the sample may leap, by `length`, where the
    /// slope changes far more in that time than in the next, or hardly at all. At a pole or a blow-up it does neither.
    template <class Equations, class Time, class State>
    EAGLE_INLINE MaskOf<Time> mayLeap(const Equations& equations, Time& length, const Time& t, const Ends<Time>& ends,
                                      const State& y, const State& dydt) const {
        length = (1 + 1 / leastFactor) * shortestStep(t);
        Trial<State> ahead(t, y, dydt);
        Shaped<float, Time> changes[2];
        loop<2, 0>(0, [&](int k) {
            const Time later = aim(length, ahead.nextTime, ends[0]);
            ahead.next = moved(ahead.next, later - ahead.nextTime, ahead.nextSlope);
            const State slope = equations.slope(later, ahead.next);
            changes[k] = errorRatio(ahead, length, minus(slope, ahead.nextSlope));
            ahead.nextTime = later;
            ahead.nextSlope = slope;
        });
        return (64 * changes[1] < changes[0] || changes[0] <= 1) && 1000 * length < ends[1];
    }

    /// Where the end may only stand for "never", the default largest step is a share of the time so far.
    template <class Time> EAGLE_INLINE void ignoreFarEnd(Time& length, const Time& t, const Time& elapsed) const {
        if (largestShare >= 1) return;
        length = aether::min(length, aether::max(largestShare * aether::max(elapsed, horizon), 4 * shortestStep(t)));
    }

    /// Whether the tolerance asks for more digits than some component has.
    template <class State> EAGLE_INLINE auto hopeless(const State& y) const {
        MaskOf<TimeOf<State>> below = false;
        forComponents<State>(
            [&](int c) { below |= (roundOff - relTol) * aether::abs(plain(component(y, c))) > absTol[c]; });
        return below;
    }

    template <class Kept, class Time> EAGLE_INLINE Time aim(const Kept& memory, const Time& t, const Time& to) const {
        const Time& length = component(memory, 0);
        return select(length >= aether::abs(to - t), to, multiplyAdd(select(to < t, Time(-1), Time(1)), length, t));
    }

    /// The largest of `scale` times an error over its tolerance, as a float. It is up to an eighth too high, and NaN
    /// for a NaN in the error, but not for one in the state. Derivatives count like values.
    template <class State, class Time, class... More>
    EAGLE_INLINE auto errorRatio(const Trial<State>& trial, const Time& scale, const State& error,
                                 const More&... more) const {
        Time worst = 0;
        forComponents<State>([&](int c) {
            const auto weigh = [&](const auto& start, const auto& end, const auto&... parts) {
                const Time tolerance = multiplyAdd(relTol, roughLarger(plain(start), plain(end)), absTol[c]);
                ((worst = roughLarger(worst, plain(parts) * roughFourOver(tolerance))), ...);
            };
            forParts(weigh, component(trial.y, c), component(trial.next, c), component(error, c),
                     component(more, c)...);
        });
        // In an empty step, `worst` may have overflowed.
        return convert<float>(select(roughlyZero(scale), Time(0), aether::abs(scale) * worst)) / 4;
    }

    /// Chooses the next trial, for a sample that is now at t. Returns whether there can be none.
    template <class Time, class State>
    EAGLE_INLINE auto plan(MemoryOf<Time>& memory, const Trial<State>& trial, const MaskOf<Time>& finite, const Time& t,
                           const Ends<Time>& ends) const {
        auto factor = select(finite, stepFactor(trial.ratio), leastFactor);
        if constexpr (predicts) {
            // A length that has shrunk since the last accepted step is taken to shrink as much again.
            const auto change = factor * convert<float>(memory[1]);
            const auto trend = select(change < 1.0F, select(change > leastTrend, change, leastTrend), 1.0F);
            const auto accepted = finite && trial.ratio <= 1.0F;
            memory[1] = convert<Real>(select(accepted, trend, change));
            factor = select(accepted, factor * trend, factor);
        }
        Time& length = component(memory, 0);
        length = aether::abs(trial.h) * convert<Real>(factor);
        length = select(length > ends[1], ends[1], length);
        return length <= shortestStep(t);
    }

    /// Events that come ever sooner need ever shorter steps, or the rounding of a long one would hide the motion.
    template <class Time, class State>
    EAGLE_INLINE void afterEvent(Time& length, const Trial<State>& trial, const MaskOf<Time>& fired,
                                 const Time& t) const {
        const Time enough = aether::max(4 * aether::abs(t - trial.t), aether::abs(trial.h) / 2);
        length = select(fired, aether::min(length, enough), length);
    }

private:
    static constexpr float safety = 0.9F;
    static constexpr float leastFactor = 0.2F;
    static constexpr float mostFactor = 5.0F;
    static constexpr float leastTrend = 0.6F;
    static constexpr Real noTrend = 1e30F;  // a share that hardly any run of rejections brings below 1

    // On average errorRatio is 8% too high, and roughPower takes its base to be 4% lower than it is.
    static constexpr float unbiased = 0.96F;

    // The first steps take no notice of a span beyond this. A far end would otherwise allow a step that passes over
    // whatever was to happen, or whose rounding errors hide the motion near its start.
    static constexpr Real horizon = 100;

    /// The time in which the slope would change the state by its own size, times the share of that time which a method
    /// of this order can cover. A state of zero counts as a thousand tolerances. A slope of zero gives no such time.
    template <class Time, class State> EAGLE_INLINE Time guess(Time span, const State& y, const State& dydt) const {
        span = aether::min(span, horizon);
        const Trial<State> still(span, y, dydt);
        const auto size = aether::min(errorRatio(still, Time(1), y), 1e30F);
        const auto change = select(size > 1, size * roughPower(size, inverseRoot<Order + 1>), 1e3F);
        const auto share = change / aether::min(errorRatio(still, span, dydt), 1e30F);
        return span * convert<Real>(
                          select(aether::isfinite(share), aether::min(share, select(size > 1, 0.01F, 1e-4F)), 1e-4F));
    }

    /// The gentler exponent after an accepted step makes fewer rejections.
    template <class Floats> EAGLE_INLINE static Floats stepFactor(Floats ratio) {
        const Floats factor =
            safety * roughPower(unbiased * ratio, select(ratio <= 1.0F, inverseRoot<Order + 1>, inverseRoot<Order>));
        return select(factor > leastFactor, select(factor < mostFactor, factor, mostFactor), leastFactor);
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
