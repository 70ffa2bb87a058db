// Finds the jumps in a slope that spoil the derivatives of a state of Duals.
//
// A jump that the variables move adds a term to the derivatives that no step can see. So each accepted step is halved
// towards the place where the slope is least like a cubic. A smooth slope soon comes to look like one, and a kink
// somewhat later, but a jump never does. The variables are then nudged, to see whether the jump follows them.
#pragma once

#include <eagle/ode/detail/Equations.h>
#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

struct AnyMember {
    template <class T> EAGLE_HD operator T() const;
};

struct AnyConstant {
    template <class T>
        requires(stl::is_arithmetic_v<T> || stl::is_enum_v<T> || stl::is_same_v<T, SoftDouble>)
    EAGLE_HD operator T() const;
};

/// Whether a system is sure to have no Dual among its members, which no nudge would reach. It counts the plain numbers
/// that can initialise the system, and then asks whether a member is left.
template <class System, class... Constants> EAGLE_HD constexpr bool holdsNoVariables() {
    constexpr int mostMembers = 128;
    if constexpr (stl::is_empty_v<System>) {
        return true;
    } else if constexpr (!stl::is_aggregate_v<System> || sizeof...(Constants) > mostMembers) {
        return false;
    } else if constexpr (requires { System{Constants{}..., AnyConstant{}}; }) {
        return holdsNoVariables<System, Constants..., AnyConstant>();
    } else {
        return requires { System{Constants{}...}; } && !requires { System{Constants{}..., AnyMember{}}; };
    }
}

template <class Column>
concept TableOfVariables =
    requires(const Column& table) { requires aether::detail::IsDual<Component<decltype(table.at(0))>>; };

/// Moves the values of a state or a column as a change of one variable would.
template <class Real> struct Nudge {
    int variable;
    Real change;

    template <class Column> EAGLE_INLINE decltype(auto) operator()(const Column& column) const {
        if constexpr (aether::detail::IsDual<Component<Column>>) {
            return build<Column>([&](int c) {
                auto x = component(column, c);
                x.value() += change * x.derivative(variable);
                return x;
            });
        } else {
            return (column);
        }
    }
};

/// `Nudgeable` tells whether all the variables are in the state and the columns. If not, every jump counts.
template <class Equations, class Dense, class State, bool Nudgeable> class Jumps {
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;
    using Number = Component<State>;

    /// A slope without its highest derivatives. With nested Duals, a kink is a jump in the lower ones.
    using Slope = Vec<typename Number::value_type, componentCount<State>>;

public:
    EAGLE_INLINE Jumps(const Equations& equations, const Dense& dense) : equations_(equations), dense_(dense) {}

    /// The lanes with such a jump between two times of the step. `negligible(c)` is a jump too small to matter.
    template <class Negligible>
    EAGLE_INLINE Mask between(Mask lanes, Time first, Time last, const Negligible& negligible) {
        Slope points[intervals + 1];
        points[0] = values(dense_.trial.dydt);
        points[intervals] = values(dense_.trial.nextSlope);
        constexpr int known = Equations::events == 0 ? 1 : 0;  // only events keep the times from the step's ends
        EAGLE_ROLLED
        for (int k = known; k <= intervals - known; ++k) points[k] = slopeAt(first + k * (last - first) / intervals);
        setLeastJumps(points, negligible);

        const Time finest = shortestStep(aether::abs(first) + aether::abs(dense_.trial.h));
        for (int halvings = 0;; ++halvings) {
            if (halvings == smoothHalvings) addRounding(first);
            lanes = lanes && roughness(points) > 1;
            const Mask open = lanes && (aether::abs(last - first) > finest || halvings < smoothHalvings);
            if (!aether::any(open)) break;
            halve(open, points, first, last);
        }
        if constexpr (Nudgeable && depthOf<Number> == 1) {
            if (aether::any(lanes)) return lanes && follows(first, points[intervals] - points[0]);
        }
        return lanes;
    }

private:
    static constexpr int intervals = 4;

    // Few smooth slopes need more halvings than this, so they are spared the estimate of their rounding.
    static constexpr int smoothHalvings = 3;

    // A jump below this share of its slope passes. A smooth slope is mostly below it at once, at the usual tolerances.
    static constexpr Real leastShare = sizeof(Real) == 8 ? 1e-4 : 1e-3;

    EAGLE_INLINE static Slope values(const State& slope) {
        return build<Slope>([&](int c) { return component(slope, c).value(); });
    }

    EAGLE_INLINE Slope slopeAt(const Time& t) const { return values(equations_.slope(t, dense_.at(t))); }

    template <class Negligible> EAGLE_INLINE void setLeastJumps(const Slope* points, const Negligible& negligible) {
        forComponents<State>([&](int c) {
            const auto set = [&](auto& least, const auto&... parts) {
                least = negligible(c) + leastShare / (intervals + 1) * (aether::abs(plain(parts)) + ...);
            };
            forParts(set, least_[c], points[0][c], points[1][c], points[2][c], points[3][c], points[4][c]);
        });
    }

    /// A stiff slope at rest is all rounding error, which comes in jumps too. Of the changes in two directions the
    /// smaller counts, since the other may cross a real jump.
    EAGLE_INLINE void addRounding(const Time& t) {
        constexpr Real error = 256 * epsilon<Real>;
        const State y = dense_.at(t);
        loop<componentCount<State> + 1, 0>(0, [&](int changed) {
            Slope slopes[3];
            loop<3, 0>(0, [&](int k) {
                const auto factor = [&](int c) { return c == changed ? 1 + (k - 1) * error : Real(1); };
                const Time time = t * factor(componentCount<State>);
                const auto other = build<State>([&](int c) { return component(y, c) * factor(c); });
                slopes[k] = values(equations_.slope(time, moved(other, time - t, dense_.trial.dydt)));
            });
            const auto add = [](auto& least, const auto& below, const auto& middle, const auto& above) {
                const Time change = aether::min(aether::abs(plain(middle - below)), aether::abs(plain(above - middle)));
                least += select(change > 0, change, Time(0));
            };
            forComponents<State>([&](int c) { forParts(add, least_[c], slopes[0][c], slopes[1][c], slopes[2][c]); });
        });
    }

    /// The largest fourth difference of five points, over the least jump. It is zero for a cubic.
    EAGLE_INLINE Time roughness(const Slope* points) const {
        Time worst = 0;
        const auto weigh = [&](const auto& least, const auto& a, const auto& b, const auto& c, const auto& d,
                               const auto& e) {
            const Time ratio = aether::abs(plain(a + e - 4 * (b + d) + 6 * c)) / plain(least);
            worst = select(ratio > worst, ratio, worst);
        };
        forComponents<State>([&](int c) {
            forParts(weigh, least_[c], points[0][c], points[1][c], points[2][c], points[3][c], points[4][c]);
        });
        return worst;
    }

    /// Keeps the rougher half, with five points again.
    EAGLE_INLINE void halve(const Mask& lanes, Slope* points, Time& first, Time& last) const {
        const Time width = last - first;
        Slope finer[2 * intervals + 1];
        EAGLE_ROLLED
        for (int k = 0; k <= 2 * intervals; ++k) {
            finer[k] = k % 2 == 0 ? points[k / 2] : slopeAt(first + k * width / (2 * intervals));
        }
        const Mask later = roughness(finer + intervals) > roughness(finer);
        EAGLE_ROLLED
        for (int k = 0; k <= intervals; ++k) assign(lanes, points[k], select(later, finer[intervals + k], finer[k]));
        last = select(lanes && !later, first + width / 2, last);
        first = select(lanes && later, first + width / 2, first);
    }

    /// Whether a nudge of some variable carries a jump across a time that is next to it. The slope then differs by
    /// the jump from what its derivative foretells, and does so for nudges of two sizes, unlike a curve.
    EAGLE_INLINE Mask follows(const Time& t, const Slope& jump) const {
        const State y = dense_.at(t);
        const State slope = equations_.slope(t, y);
        Mask follows = false;
        loop<2 * aether::detail::DualTraits<Number>::count, 0>(0, [&](int way) {
            Nudge<Real> nudge{way / 2, way % 2 == 0 ? 0x1p-64F : -0x1p-64F};
            Mask before = false;
            loop<16, 0>(0, [&](int) {
                const Slope surprise = values(equations_.slope(t, nudge(y), nudge)) - values(nudge(slope));
                Mask crossed = false;
                forComponents<State>([&](int c) {
                    const Time size = aether::abs(plain(jump[c]));
                    const Time miss = aether::abs(aether::abs(plain(surprise[c])) - size);
                    crossed |= 4 * size > plain(least_[c]) && 4 * miss < size;
                });
                follows = follows || (crossed && before);
                before = crossed;
                nudge.change *= 16;
            });
        });
        return follows;
    }

    const Equations& equations_;
    const Dense& dense_;
    Slope least_;
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
