// Holds each switch on the state on its side for a whole trial, and then finds the first one's root.
//
// A switch inside an `if` counts only where that branch is taken. One that the sample hovers at, within the tolerance,
// and that makes no jump that matters, is left to the error control for a while.
#pragma once

#include <eagle/ode/detail/EventSearch.h>
#include <eagle/ode/detail/Trail.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Equations, class State> class StateSwitches {
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;
    static constexpr int switches = Equations::switches;

public:
    Mask wasCut = false;

    /// `memory` has three numbers, and one for each switch.
    EAGLE_INLINE StateSwitches(const Equations& equations, Time* memory, [[maybe_unused]] const Time& t,
                               [[maybe_unused]] const State& y)
        : equations_(equations), stride_(memory[0]), unheld_(memory[1]), returns_(memory[2]), crossings_(memory + 3) {
        if constexpr (switches > 0) {
            heights_ = heightsAt(t, y);
            loop<switches>(0, [&](int k) {
                equations.piece.sides[k] = select(unheld_ == 0 && heights_[k] < unknown, signOf(heights_[k]), Time(0));
            });
        }
    }

    /// Judges a switch at which the sample has hovered in most of the latest steps. It chatters if it keeps returning
    /// at once, and `pushes` from both sides. If it does not, or makes no jump that matters, it is left to the error
    /// control for a while.
    EAGLE_INLINE Mask chatters(const Mask& jumped, const Mask& pushes) {
        const Mask returns = returns_ >= mostCrossings / 2;
        Mask endless = false;
        loop<switches>(0, [&](int k) {
            const Mask busy = crossings_[k] >= mostCrossings;
            const Mask idle = busy && (returns || !jumped);
            crossings_[k] = select(busy, select(idle, Time(-stepsLeftAlone), Time(0)), crossings_[k]);
            heights_[k] = select(idle, unknown, heights_[k]);
            equations_.piece.sides[k] = select(idle, Time(0), equations_.piece.sides[k]);
            endless |= busy && returns && pushes;
        });
        return endless;
    }

    /// Ends the steps of these lanes just beyond their first switch, but with the slope just before it. Then it lets go
    /// of the sides.
    template <class Dense, class Controller>
    EAGLE_INLINE void cut(const Dense& dense, const Controller& controller, const Mask& lanes, Time& t, State& y,
                          State& dydt) {
        const auto& trial = dense.trial;
        const auto along = [&](const Time& time) { return heightsAt(time, dense.at(time)); };
        EventSearch<Time, switches> search;
        search.findChange(along, heights_, trial.t, trial.nextTime, lanes, stride_);
        const Time end = select(search.found, search.far, search.near);
        const Mask brief = 1024 * aether::abs(end - trial.t) < aether::abs(trial.h);
        returns_ = select(lanes && !brief, Time(0), returns_);
        wasCut = lanes && (search.found || end != t);
        Mask hovers = false;
        if (aether::any(wasCut)) {
            if constexpr (Equations::trails) atCut_ = search.atFar;
            t = select(wasCut, end, t);
            assign(wasCut, y, dense.at(end));
            assign(wasCut, dydt, equations_.slope(search.near, dense.at(search.near)));

            // A sample returns at once if it has not left the surface by much more than rounding.
            const Time middle = multiplyAdd(Real(0.5), end - trial.t, trial.t);
            const State between = dense.at(middle);
            const auto halfway = heightsAt(middle, between);
            const auto beside = heightsAt(middle, blurred(controller, between));
            Mask atOnce = false;
            loop<switches>(0, [&](int k) {
                const Time rounding = aether::abs(search.atNear[k] - search.atFar[k]);
                atOnce |= search.side[k] != 0 && aether::abs(halfway[k]) <= 64 * rounding;
                const Mask isWithin = aether::abs(halfway[k]) <= 8 * aether::abs(beside[k] - halfway[k]);
                hovers |= search.side[k] != 0 && isWithin;
            });
            returns_ += select(brief && atOnce, Time(1), Time(0));
            hovers |= brief && atOnce;
        }
        loop<switches>(0, [&](int k) {
            const Time faded = select(wasCut, crossings_[k], aether::max(crossings_[k] - fading, Real(0)));
            const Time counted = select(search.side[k] != 0, select(hovers, crossings_[k] + 1, Time(0)), faded);
            crossings_[k] = select(lanes, select(crossings_[k] < 0, crossings_[k] + 1, counted), crossings_[k]);
            equations_.piece.sides[k] = 0;
        });
    }

    /// For the samples of these lanes, the old side of each switch that has another at (t, y), times its SideChange;
    /// and otherwise 0. If an event has `fired`, what its reset has changed does not count.
    EAGLE_INLINE auto changes(const Mask& lanes, const Mask& fired, const Time& t, const State& y) const {
        auto sides = heights_;
        if constexpr (switches > 0) {
            const auto heights = heightsAt(t, y);
            loop<switches>(0, [&](int k) {
                const Mask isKnown = heights_[k] < unknown && heights[k] < unknown;
                const Mask isOwn = !fired || (wasCut && heights[k] == atCut_[k]);
                const Time side = signOf(heights_[k]);
                const Time change =
                    select(isKnown, codeOf<Time>(SideChange::Seen), codeOf<Time>(SideChange::WithBranch));
                sides[k] = select(lanes && isOwn && side * heights[k] < 0, change * side, Time(0));
            });
        }
        return sides;
    }

    /// A side may have no slope beyond its switch, so after a NaN nothing is held until a step succeeds.
    EAGLE_INLINE void leave(const Mask& accepted, const Mask& finite) {
        unheld_ = select(accepted, Time(0), select(finite, unheld_, Time(1)));
    }

private:
    static constexpr Real unknown = veryLarge<Real> / 16;  // the height of a switch that is not held
    static constexpr Real mostCrossings = 8;
    static constexpr Real fading = 0.25;  // of a crossing, in each step without any
    static constexpr Real stepsLeftAlone = 64;

    /// Each component is moved by about its tolerance, and by another share of it, so that differences move too.
    template <class Controller> EAGLE_INLINE static State blurred(const Controller& controller, const State& y) {
        return build<State>([&](int c) {
            const auto tolerance = multiplyAdd(controller.relTol, aether::abs(component(y, c)), controller.absTol[c]);
            return multiplyAdd(Real(c % 2 == 0 ? 1 + c % 7 : -1 - c % 5), tolerance, component(y, c));
        });
    }

    EAGLE_INLINE auto heightsAt(const Time& t, const State& y) const {
        Vec<Time, switches> heights = equations_.switchHeights(t, y);
        loop<switches>(0, [&](int k) {
            heights[k] = select(crossings_[k] < 0, unknown, aether::clamp(heights[k], -unknown, unknown));
        });
        return heights;
    }

    const Equations& equations_;
    Time& stride_;  // of the search for roots
    Time& unheld_;
    Time& returns_;    // at once, since the sample last got anywhere
    Time* crossings_;  // of each switch, while hovering; negative while it is left alone
    Vec<Time, switches + (switches == 0)> heights_{};
    Vec<Time, switches + (switches == 0)> atCut_{};  // only for a trail
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
