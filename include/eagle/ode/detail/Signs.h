// Keeps a component from stepping through a zero that the true solution cannot pass. Beyond it the slope may point
// away, as that of -y / (k + y) does, and no error estimate would tell.
//
// When a component changes sign, an adaptive method takes the slope with that component at zero. Unless that slope
// carries it across, the overshoot counts as an error, and one within the tolerance is set to zero. A component that
// has plainly had both signs is spared that.
#pragma once

#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// Where a component changes sign, this takes the slope with that component at zero. Unless that slope carries it
/// across, the overshoot is an error of the trial, and a small enough one is set to zero.
///
/// `free` has a bit for each of a sample's first components that has plainly had both signs, which spares an
/// oscillation the further slopes.
template <class Equations, class State> class Signs {
    using Number = Component<State>;
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;
    using Bits = Shaped<stl::uint32_t, Time>;

    static constexpr int remembered = 31;

public:
    EAGLE_INLINE Signs(const Equations& equations, Trial<State>& trial, Bits& free)
        : equations_(equations), trial_(trial), free_(free) {}

    /// `finite` says where the trial is, before and afterwards.
    template <class Controller> EAGLE_INLINE void keep(const Controller& controller, Mask& finite) {
        WordsOf<Time> flips = 0;
        forComponents<State>([&](int c) {
            const auto differ = wordsOf(component(trial_.y, c)) ^ wordsOf(component(trial_.next, c));
            flips |= differ >> (8 * sizeof(Real) - 1) << bitOf(c);
        });
        const Bits changed = convert<stl::uint32_t>(flips);
        Mask flipped = (changed & ~free_) != 0 && trial_.ratio <= 1.0F;
        if (aether::any(flipped || !finite)) [[unlikely]] {
            if constexpr (groups == componentCount<State>) {
                release(controller, select(flipped && finite, changed & ~free_, Bits(0)));
                flipped = flipped && (changed & ~free_) != 0;
            }

            // Where there is no slope beyond zero, as for -sqrt(y), the steps shrink until only a straight one is left.
            const Mask cornered = !finite && aether::abs(trial_.h) <= reach * shortestStep(trial_.t) && trial_.h != 0;
            if (const Mask lanes = (flipped && finite) || cornered; aether::any(lanes)) {
                examine(controller, lanes, cornered, finite);
            }
        }
    }

private:
    static constexpr Real reach = 8;  // in shortest steps
    static constexpr int groups = componentCount<State> < 8 ? componentCount<State> : 8;

    EAGLE_INLINE static WordsOf<Time> wordsOf(const Number& x) { return reinterpreted<WordsOf<Time>>(plain(x)); }
    EAGLE_INLINE static int bitOf(int c) { return c < remembered ? c : remembered; }

    /// Whether the slope at zero, over the step, accounts for a fair share of the way beyond it.
    EAGLE_INLINE static Mask carries(const Time& push, const Time& beyond) {
        return !(16 * push * signOf(beyond) < aether::abs(beyond));
    }

    EAGLE_INLINE Time pushOf(int c, const State& slope) const {
        return productOf(trial_.h, equations_.rateOf(c, plain(component(slope, c))));
    }

    /// Frees the suspects that plainly cross, as examine would. Each lane asks about its own, so a packet or a warp
    /// seldom needs a second pass.
    template <class Controller> EAGLE_INLINE void release(const Controller& controller, Bits suspects) {
        EAGLE_ROLLED
        for (int pass = 0; pass < groups; ++pass) {
            if (!aether::any(suspects != 0)) return;
            const Bits asked = suspects & ~(suspects - 1);
            State zeroed = trial_.next;
            forComponents<State>([&](int c) { setToZero(asked == 1U << c, component(zeroed, c)); });
            const State slope = equations_.slope(trial_.nextTime, zeroed);
            Time push = 0;
            Time last = 0;
            Time start = 0;
            Time tolerance = 0;
            forComponents<State>([&](int c) {
                const Mask is = asked == 1U << c;
                push = select(is, pushOf(c, slope), push);
                last = select(is, plain(component(trial_.next, c)), last);
                start = select(is, plain(component(trial_.y, c)), start);
                tolerance = select(is, Time(controller.absTol[c]), tolerance);
            });
            const Mask clear = aether::min(aether::abs(last), aether::abs(start)) > tolerance;
            free_ |= select(clear && carries(push, last), asked, Bits(0));
            suspects ^= asked;
        }
    }

    template <class Controller>
    EAGLE_INLINE void examine(const Controller& controller, const Mask& lanes, const Mask& cornered, Mask& finite) {
        State end = trial_.next;
        assign(cornered, end, moved(trial_.y, trial_.h, trial_.dydt));

        // How far each suspect went beyond zero. One that starts there has also failed to rise, and must not stay for
        // good.
        using Sizes = Vec<Time, componentCount<State>>;
        auto beyond = build<Sizes>([&](int c) {
            const Time start = plain(component(trial_.y, c));
            const Time rise = productOf(trial_.h, equations_.rateOf(c, plain(component(trial_.dydt, c))));
            const Time last = select(cornered, multiplyAdd(reach, rise, start), plain(component(end, c)));
            const Mask crosses = lanes && signOf(select(start == 0, rise, start)) * last < 0 &&
                                 (cornered || (free_ >> bitOf(c) & 1) == 0) && equations_.rateOf(c, Real(1)) != 0;
            return select(crosses, select(start == 0, differenceOf(last, rise), last), Time(0));
        });

        // Each pass but the last asks about a group of them, since one at zero may take away the slope of another.
        EAGLE_ROLLED
        for (int pass = 0; pass <= groups; ++pass) {
            const auto isAsked = [&](int c) { return beyond[c] != 0 && (pass == groups || c % groups == pass); };
            Mask asked = false;
            forComponents<State>([&](int c) { asked |= isAsked(c); });
            if (pass == groups && aether::any(asked)) {
                const auto overshoot = build<State>([&](int c) { return Number(beyond[c]); });
                const auto ratio = aether::max(trial_.ratio, controller.errorRatio(trial_, Time(1), overshoot));
                trial_.ratio = select(asked && !cornered, ratio, trial_.ratio);
                asked = asked && (cornered || ratio <= 1.0F);
            }
            if (!aether::any(asked)) continue;

            State zeroed = end;
            forComponents<State>(
                [&](int c) { setToZero(isAsked(c) || (cornered && beyond[c] != 0), component(zeroed, c)); });
            const State slope = equations_.slope(trial_.nextTime, zeroed);
            if (pass == groups) return take(asked, cornered, zeroed, slope, finite);
            forComponents<State>([&](int c) {
                const Time push = pushOf(c, slope);

                // Where the slope is level beyond zero and leads back, an overshoot does no harm, and saves many steps.
                const Mask level = push != 0 && plain(component(slope, c)) == plain(component(trial_.nextSlope, c));
                const Mask passes = isAsked(c) && (carries(push, beyond[c]) ||
                                                   (level && aether::abs(beyond[c]) <= controller.absTol[c]));
                const Time least = aether::min(aether::abs(beyond[c]), aether::abs(plain(component(trial_.y, c))));
                free_ |=
                    select(passes && least > controller.absTol[c] && c < remembered, Bits(1U << bitOf(c)), Bits(0));
                beyond[c] = select(passes, Time(0), beyond[c]);
            });
        }
    }

    EAGLE_INLINE void take(const Mask& lanes, const Mask& cornered, const State& end, const State& slope,
                           Mask& finite) {
        const Mask sound = allFinite(end) && allFinite(slope);
        assign(lanes, trial_.next, end);
        assign(lanes, trial_.nextSlope, slope);
        trial_.isStraight = lanes && cornered && sound;
        trial_.ratio = select(trial_.isStraight, 0.0F, trial_.ratio);
        finite = select(lanes, sound, finite);
    }

    /// Derivatives stay as they are.
    template <class X> EAGLE_INLINE static void setToZero(const Mask& lanes, X& x) {
        if constexpr (depthOf<X> > 0) {
            setToZero(lanes, x.value());
        } else {
            x = select(lanes, X(Real(0)), x);
        }
    }

    const Equations& equations_;
    Trial<State>& trial_;
    Bits& free_;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
