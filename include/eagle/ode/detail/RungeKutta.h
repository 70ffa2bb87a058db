// One trial step of any explicit embedded Runge-Kutta method, unrolled from its table with the zeros left out.
#pragma once

#include <aether/Vec.h>
#include <eagle/core/Config.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using aether::detail::component;
using aether::detail::Component;
using aether::detail::componentCount;

template <class State> struct Trial {
    State next;
    State nextSlope;
    State errorRate;  // the estimated error, divided by the step
};

template <class Method, class State> class RungeKutta {
    using Number = Component<State>;
    using Real = aether::detail::Element<Number>;

public:
    /// From t to `nextTime`, which is t + h. `slope(t, y)` is the system, and `dydt` its value at the start.
    template <class Slope>
    EAGLE_INLINE Trial<State> attempt(const Slope& slope, const Number& t, const Number& h, const Number& nextTime,
                                      const State& y, const State& dydt) {
        k_[0] = dydt;
        takeStages(slope, t, h, y, stl::make_integer_sequence<int, Method::stages>{});
        const State next = y + h * sum<result>();
        Trial<State> trial{next, slope(nextTime, next), sum<error>()};
        if constexpr (requires { Method::twins; }) addSpareEstimate(trial, slope(t, next));
        return trial;
    }

private:
    // The rows of the table that follow the stages' own.
    static constexpr int result = Method::stages;
    static constexpr int error = Method::stages + 1;
    static constexpr int spareError = Method::stages + 2;

    template <int Row> EAGLE_HD static constexpr Real weight(int stage) {
        if constexpr (Row == result) {
            return Method::weights[stage];
        } else if constexpr (Row == error) {
            return Method::errorWeights[stage];
        } else if constexpr (Row == spareError) {
            return Method::spareErrorWeights[stage];
        } else {
            return Method::coupling[Row][stage];
        }
    }

    /// The row's weighted sum of the slopes from `Stage` on, added to the sum so far if there is one.
    template <int Row, int Stage = 0, class... Partial> EAGLE_INLINE State sum(const Partial&... partial) const {
        if constexpr (Stage == Method::stages) {
            return (partial, ...);
        } else if constexpr (constexpr Real w = weight<Row>(Stage); w == 0) {
            return sum<Row, Stage + 1>(partial...);
        } else {
            return sum<Row, Stage + 1>((partial + ... + (w * k_[Stage])));
        }
    }

    template <class Slope, int... Later>
    EAGLE_INLINE void takeStages(const Slope& slope, const Number& t, const Number& h, const State& y,
                                 stl::integer_sequence<int, 0, Later...>) {
        ((k_[Later] = slope(t + node<Later> * h, y + h * sum<Later>())), ...);
    }

    template <int Stage> static constexpr Real node = Method::nodes[Stage];

    /// For a method whose usual estimate is blind to time. A component gets the spare one too if time changes its
    /// slope, or if the state does not. Where the system ignores t, `atStartTime` compiles to nothing.
    EAGLE_INLINE void addSpareEstimate(Trial<State>& trial, const State& atStartTime) const {
        constexpr int first = Method::twins[0];
        constexpr int second = Method::twins[1];
        const auto blind = [&](int c) {
            const Number& early = component(atStartTime, c);
            const Number& late = component(trial.nextSlope, c);
            return early < late || early > late || component(k_[first], c) == component(k_[second], c);
        };
        auto anyBlind = blind(0);
        EAGLE_UNROLL
        for (int c = 1; c < componentCount<State>; ++c) anyBlind |= blind(c);
        if (!aether::any(anyBlind)) [[likely]]
            return;

        const State spare = sum<spareError>();
        EAGLE_UNROLL
        for (int c = 0; c < componentCount<State>; ++c) {
            Number& usual = component(trial.errorRate, c);
            usual = select(blind(c), aether::max(aether::abs(usual), aether::abs(component(spare, c))), usual);
        }
    }

    State k_[Method::stages];
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
