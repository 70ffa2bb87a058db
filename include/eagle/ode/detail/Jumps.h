// Finds the jumps in a slope that spoil derivatives: those of a state of Duals, or those that follow a trail.
//
// A jump that the variables move adds a term to the derivatives that no step can see. So each accepted step is halved
// towards the place where the slope is least like a polynomial. A smooth slope soon comes to look like one, and a kink
// somewhat later, but a jump never does. The variables are then nudged, to see whether the jump follows them. A plain
// state has none, so its components stand in for them.
//
// The search takes seven or more further slopes a step, without their derivatives. It sees a jump down to a hundredth
// of relTol of the slope, or to 2,048 rounding errors.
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
                x.value() = multiplyAdd(change, x.derivative(variable), x.value());
                return x;
            });
        } else {
            return (column);
        }
    }

    /// In a plain state, the variable is a component.
    template <class State> EAGLE_INLINE State ofState(const State& y) const {
        if constexpr (depthOf<Component<State>> > 0) {
            return (*this)(y);
        } else {
            return build<State>([&](int c) {
                const auto& x = component(y, c);
                return multiplyAdd(c == variable ? change : Real(0), 1 + aether::abs(x), x);
            });
        }
    }
};

/// Where a search has found a jump, and where that follows the variables.
template <class Mask> struct FoundJumps {
    Mask any = false;
    Mask moving = false;
};

/// `Nudgeable` tells whether all the variables are in the state and the columns. If not, every jump may be moving.
template <class Equations, class Dense, class State, bool Nudgeable> class Jumps {
    using Time = TimeOf<State>;
    using Real = RealOf<State>;
    using Mask = MaskOf<Time>;
    using Number = Component<State>;

    static constexpr bool isPlain = depthOf<Number> == 0;
    static constexpr bool isNoisy = requires(const Dense& path) { path.dW; };

    /// A number without its highest derivatives. With nested Duals, a kink is a jump in the lower ones.
    EAGLE_INLINE static auto lower(const Number& x) {
        if constexpr (isPlain) {
            return x;
        } else {
            return x.value();
        }
    }

    using Slope = Vec<decltype(lower(stl::declval<Number>())), componentCount<State>>;

public:
    EAGLE_INLINE Jumps(const Equations& equations, const Dense& dense) : equations_(equations), dense_(dense) {}

    /// Searches between two times of the step.
    template <class Controller>
    EAGLE_INLINE FoundJumps<Mask> between(Mask lanes, Time first, Time last, const Controller& controller) {
        Slope points[intervals + 1];
        points[0] = values(dense_.trial.dydt);
        points[intervals] = values(dense_.trial.nextSlope);
        // The trial's own slopes serve, unless a root may keep the times from its ends, or noise adds to them.
        constexpr int known = Equations::events == 0 && !isPlain && !isNoisy;
        EAGLE_ROLLED
        for (int k = intervals - known; k >= known; --k)
            points[k] = slopeAt(pointOf(first, last - first, k, intervals), points[k < intervals ? k + 1 : k]);
        setLeastJumps(points, controller);

        const Time finest = shortestStep(aether::abs(first) + aether::abs(dense_.trial.h));
        [[maybe_unused]] const Time atFirst = roughness(points);
        FoundJumps<Mask> found;
        [[maybe_unused]] Time before = first;
        [[maybe_unused]] Slope jump{};
        for (int halvings = 0;; ++halvings) {
            if (halvings == 1) addRounding(first);  // most steps have been found smooth by now
            lanes = lanes && roughness(points) > 1;
            const Mask narrowest = lanes && aether::abs(last - first) <= finest && halvings > 0;
            if constexpr (Nudgeable && depthOf<Number> == 1) {
                // A smooth change that is far quicker than the step hides from it too. So a bracket also counts if the
                // roughness in it has outlasted three halvings.
                const Mask renewed = narrowest || halvings % 4 == 0;
                before = select(renewed, first, before);
                assign(renewed, jump, differenceOf(points[intervals], points[0]));
                const Mask asked = narrowest || (lanes && halvings % 4 == 3);
                if (aether::any(asked)) found.moving |= asked && follows(before, jump);
            } else if (const Mask asked = narrowest || (lanes && isPlain && halvings >= 3 && halvings <= 8);
                       aether::any(asked)) {
                judge(asked, narrowest, first, last, points, atFirst, found);
            }
            lanes = lanes && !narrowest && !found.moving;
            if (!aether::any(lanes)) return found;
            halve(lanes, points, first, last);
        }
    }

private:
    static constexpr int intervals = 8;

    // The difference of that order makes rounding errors some hundred times larger.
    static constexpr Real rounding = 2048 * epsilon<Real>;

    EAGLE_INLINE static Slope values(const State& slope) {
        return build<Slope>([&](int c) { return lower(component(slope, c)); });
    }

    /// The time that is k of `parts` along a bracket.
    EAGLE_INLINE static Time pointOf(const Time& first, const Time& width, int k, int parts) {
        return sumOf(first, k * width / parts);
    }

    /// With noise, that counts as a part of the slope.
    template <class Change = Unchanged>
    EAGLE_INLINE State slope(const Time& t, const State& y, const Change& change = {}) const {
        if constexpr (isNoisy) {
            return moved(equations_.slope(t, y, change), 1 / dense_.trial.h, dense_.kick(t, y, dense_.dW, change));
        } else {
            return equations_.slope(t, y, change);
        }
    }

    /// Where the slope has no value, as x / abs(x) has none on its jump, a later one stands in.
    EAGLE_INLINE Slope slopeAt(const Time& t, Slope later) const {
        const Slope own = values(slope(t, dense_.at(t)));
        assign(allFinite(own), later, own);
        return later;
    }

    template <class Controller> EAGLE_INLINE void setLeastJumps(const Slope* points, const Controller& controller) {
        forComponents<State>([&](int c) {
            const auto set = [&](auto& least, const auto&... parts) {
                const Time size = (aether::abs(plain(parts)) + ...) / 3;
                least = multiplyAdd(rounding, size, controller.negligibleJump(c, size)) + smallestNormal<Real>;
            };
            forParts(set, least_[c], points[0][c], points[intervals / 2][c], points[intervals][c]);
        });
    }

    /// A stiff slope at rest is all rounding error, which comes in jumps too. Of the changes in two directions the
    /// smaller counts, since the other may cross a real jump.
    EAGLE_INLINE void addRounding(const Time& t) {
        const State y = dense_.at(t);
        loop<componentCount<State> + 1, 0>(0, [&](int changed) {
            Slope slopes[3];
            loop<3, 0>(0, [&](int k) {
                const auto factor = [&](int c) { return c == changed ? multiplyAdd(k - 1, rounding, 1) : Real(1); };
                const Time time = productOf(t, factor(componentCount<State>));
                const auto other = build<State>([&](int c) { return productOf(component(y, c), factor(c)); });
                slopes[k] = values(slope(time, moved(other, time - t, dense_.trial.dydt)));
            });
            const auto add = [](auto& least, const auto& below, const auto& middle, const auto& above) {
                const Time change = aether::min(aether::abs(plain(differenceOf(middle, below))),
                                                aether::abs(plain(differenceOf(above, middle))));
                least += select(change > 0, change, Time(0));
            };
            forComponents<State>([&](int c) { forParts(add, least_[c], slopes[0][c], slopes[1][c], slopes[2][c]); });
        });
    }

    /// The largest eighth difference of the points, over the least jump.
    EAGLE_INLINE Time roughness(const Slope* p) const {
        Time worst = 0;
        const auto weigh = [&](const auto& least, const auto& difference) {
            const Time ratio = aether::abs(plain(difference)) / plain(least);
            worst = select(ratio > worst, ratio, worst);
        };
        forComponents<State>([&](int c) {
            const auto pair = [&](int k) {
                return differenceOf(p[4 - k][c], p[4][c]) + differenceOf(p[4 + k][c], p[4][c]);
            };
            forParts(weigh, least_[c],
                     multiplyAdd(-56, pair(1), multiplyAdd(28, pair(2), multiplyAdd(-8, pair(3), pair(4)))));
        });
        return worst;
    }

    /// Keeps the rougher half, with as many points again.
    EAGLE_INLINE void halve(const Mask& lanes, Slope* points, Time& first, Time& last) const {
        const Time width = last - first;
        Slope finer[2 * intervals + 1];
        EAGLE_ROLLED
        for (int k = 0; k <= 2 * intervals; ++k) {
            finer[k] = k % 2 == 0 ? points[k / 2] : slopeAt(pointOf(first, width, k, 2 * intervals), points[k / 2 + 1]);
        }
        const Mask later = roughness(finer + intervals) > roughness(finer);
        EAGLE_ROLLED
        for (int k = 0; k <= intervals; ++k) assign(lanes, points[k], select(later, finer[intervals + k], finer[k]));
        const Time middle = pointOf(first, width, 1, 2);
        last = select(lanes && !later, middle, last);
        first = select(lanes && later, middle, first);
    }

    /// A bracket has a jump if the slope changes far more around it than on both sides of that, as it does not at a
    /// kink. The whole step must have been about as rough, or the search has only closed in on rounding errors. Before
    /// the bracket is narrowest, the change must also be large.
    EAGLE_INLINE void judge(const Mask& lanes, const Mask& narrowest, const Time& first, const Time& last,
                            const Slope* points, const Time& wholeRoughness, FoundJumps<Mask>& found) const {
        const auto time = [&](int k) { return multiplyAdd(Real(k < 2 ? 2 * k - 3 : 2 * k - 2), last - first, first); };
        Slope f[4];
        loop<4, 0>(0, [&](int k) { f[k] = slopeAt(time(k), points[intervals]); });
        constexpr Real large = 0.01F;
        constexpr Real aboveRounding = sizeof(Real) == sizeof(float) ? large : 1e-7F;
        const Time share = select(narrowest, Time(isPlain ? aboveRounding : 0), Time(large));
        Mask jumps = false;
        const auto weigh = [&](const auto& least, const auto& a, const auto& b, const auto& c, const auto& d) {
            const Time inner = aether::abs(plain(differenceOf(c, b)));
            const Time outer = aether::abs(plain(differenceOf(b, a))) + aether::abs(plain(differenceOf(d, c)));
            jumps |= inner > 4 * outer && 4 * inner > plain(least) && inner < 4 * wholeRoughness * plain(least) &&
                     inner > share * aether::abs(plain(b));
        };
        forComponents<State>([&](int c) { forParts(weigh, least_[c], f[0][c], f[1][c], f[2][c], f[3][c]); });
        jumps = jumps && lanes;
        found.any |= jumps;
        if constexpr (isPlain) {
            // A wide one moves if the state alone carries the slope across it. In the narrowest, so might its last
            // digit.
            if (!aether::any(jumps)) return;
            const Slope jump = differenceOf(f[2], f[1]);
            const Mask nudged = jumps && narrowest;
            jumps =
                jumps && !narrowest && resembles(differenceOf(values(slope(time(1), dense_.at(time(2)))), f[1]), jump);
            if (aether::any(nudged)) jumps |= nudged && follows(time(1), jump);
        }
        found.moving |= jumps;
    }

    /// Whether some part of a change in the slope has about the size that it has in a jump which matters.
    EAGLE_INLINE Mask resembles(const Slope& change, const Slope& jump) const {
        Mask alike = false;
        const auto compare = [&](const auto& least, const auto& part, const auto& ofJump) {
            const Time size = aether::abs(plain(ofJump));
            alike |= 4 * size > plain(least) && 4 * aether::abs(aether::abs(plain(part)) - size) < size;
        };
        forComponents<State>([&](int c) { forParts(compare, least_[c], change[c], jump[c]); });
        return alike;
    }

    /// Whether a nudge of some variable carries a jump across a time that is next to it. The slope then differs by
    /// the jump from what its derivative foretells, and does so for nudges of two sizes, unlike a curve.
    EAGLE_INLINE Mask follows(const Time& t, const Slope& jump) const {
        const State y = dense_.at(t);
        const State here = slope(t, y);
        constexpr int variables = isPlain ? componentCount<State> : aether::detail::DualTraits<Number>::count;
        Mask follows = false;
        loop<2 * variables, 0>(0, [&](int way) {
            Nudge<Real> nudge{way / 2, way % 2 == 0 ? 0x1p-64F : -0x1p-64F};
            Mask before = false;
            loop<16, 0>(0, [&](int) {
                const Slope surprise = differenceOf(values(slope(t, nudge.ofState(y), nudge)), values(nudge(here)));
                const Mask crossed = resembles(surprise, jump);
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
