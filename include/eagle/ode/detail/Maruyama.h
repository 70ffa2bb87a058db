// One step of the Euler-Maruyama method.
#pragma once

#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What a kernel holds of an EulerMaruyama.
template <class Noise> struct Stochastic {
    Noise noise;
};

template <class Noise, class State> struct IncrementsOf {
    using Type =
        stl::conditional_t<aether::detail::isVec<State>, Vec<TimeOf<State>, componentCount<State>>, TimeOf<State>>;
};

template <class Noise, class State>
    requires requires { Noise::sources; }
struct IncrementsOf<Noise, State> {
    using Type = Vec<TimeOf<State>, Noise::sources>;
};

/// The type of dW.
template <class Noise, class State> using Increments = typename IncrementsOf<Noise, State>::Type;

template <class State> struct Maruyama {
    static constexpr bool denseTakesSlopes = false;

    template <class Equations, class Noise, class Stream>
    EAGLE_INLINE void attempt(const Equations& equations, const Noise& noise, const Stream& random,
                              Trial<State>& trial) const {
        Increments<Noise, State> dW;
        if constexpr (aether::detail::isVec<decltype(dW)>) {
            random.normals(dW, trial.h != 0);
        } else {
            dW = random.normal(trial.h != 0);
        }
        dW *= aether::sqrt(aether::abs(trial.h));
        State kick{};
        equations.call(noise, trial.t, trial.y, static_cast<const decltype(dW)&>(dW), kick);
        trial.next = moved(trial.y, trial.h, trial.dydt) + kick;
        trial.nextSlope = equations.slope(trial.nextTime, trial.next);
    }

    template <class Equations> EAGLE_INLINE auto interpolant(const Equations&, const Trial<State>& trial) const {
        return Interpolant<State, 1>(trial);
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
