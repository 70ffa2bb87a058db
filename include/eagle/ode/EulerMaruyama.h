// The Euler-Maruyama method for Itô equations dy = f(t, y) dt + g(t, y) dW, with a fixed step.
#pragma once

#include <eagle/random/Random.h>

namespace eagle::ode {

/// The system gives f, and `noise(t, y, dW, dy, columns...)` sets dy to g dW. dW holds an independent increment for
/// each component of y, or `Noise::sources` of them. The members are for the solver, and may change.
template <class Noise, class Streams = Random> struct EulerMaruyama {
    static constexpr const char* name = "EulerMaruyama";

    EulerMaruyama(const Noise& term, Streams streams) : noise(term), random(std::move(streams)) {}

    Noise noise;
    Streams random;
};

}  // namespace eagle::ode
