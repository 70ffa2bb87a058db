// The random numbers of a system with noise, as a kernel holds them.
#pragma once

#include <eagle/ode/detail/Numbers.h>
#include <eagle/random/detail/RandomView.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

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

/// A Random column that also has the numbers of the bridge.
template <class Real> struct NoiseView : eagle::detail::RandomView<Real> {
    template <int W> struct Normals {
        using Counter = typename eagle::detail::RandomView<Real>::template State<W>;

        Counter& counter;
        const eagle::detail::PhiloxKey& key;

        template <class Variates, class Mask> EAGLE_INLINE Variates next(const Mask& mask) const {
            const RandomStream<Real, W> stream(counter, key);
            Variates variates;
            if constexpr (aether::detail::isVec<Variates>) {
                stream.normals(variates, mask);
            } else {
                variates = stream.normal(mask);
            }
            return variates;
        }

        /// The normals of a side stream, whose counter is made of the sample's next random bits and of a time.
        template <class Variates, class Time, class Mask>
        EAGLE_INLINE Variates at(const Time& t, const Mask& mask) const {
            Counter side = eagle::detail::philox(counter, key);
            side[1] ^= eagle::detail::reinterpreted<Component<Counter>>(aether::convert<double>(t));
            return Normals{side, key}.template next<Variates>(mask);
        }
    };

    template <int W> EAGLE_INLINE Normals<W> argument(typename Normals<W>::Counter& counter) const {
        return {counter, this->seed->key};
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
