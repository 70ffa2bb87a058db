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

/// The view of a Random column, with the numbers of the bridge too.
template <class Streams> struct NoiseView : Streams {
    template <int W> struct Normals {
        using Real = typename Streams::Element;
        using Counter = Vec<eagle::detail::Word<W>, 2>;

        RandomStream<Real, W, Streams::generator> stream;
        const eagle::detail::PhiloxKey& key;

        template <class Variates, class Mask> EAGLE_INLINE Variates next(const Mask& mask) const {
            return from<Variates>(stream, mask);
        }

        /// The normals of a side stream of Philox, whose counter is made of the sample's state and of a time.
        template <class Variates, class Time, class Mask>
        EAGLE_INLINE Variates at(const Time& t, const Mask& mask) const {
            const auto& state = eagle::detail::StreamPlace::of(stream);
            Counter side = eagle::detail::philox(Counter{state[0], state[1]}, key);
            side[1] ^= eagle::detail::reinterpreted<Component<Counter>>(aether::convert<double>(t));
            return from<Variates>(RandomStream<Real, W>(side, key), mask);
        }

    private:
        template <class Variates, class Stream, class Mask>
        EAGLE_INLINE static Variates from(const Stream& source, const Mask& mask) {
            Variates variates;
            if constexpr (aether::detail::isVec<Variates>) {
                source.normals(variates, mask);
            } else {
                variates = source.normal(mask);
            }
            return variates;
        }
    };

    template <int W> EAGLE_INLINE Normals<W> argument(typename Streams::template State<W>& state) const {
        return {Streams::template argument<W>(state), this->seed->key};
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
