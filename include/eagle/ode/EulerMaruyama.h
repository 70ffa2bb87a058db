// The Euler-Maruyama method for Itô equations dy = f(t, y) dt + g(t, y) dW, with a fixed step.
#pragma once

#include <eagle/random/Random.h>

namespace eagle::ode {

/// The method for systems with noise, at a fixed step. It has strong order 1/2 and weak order 1. The system gives f,
/// and `noise(t, y, dW, dy, columns...)` sets dy to g dW. dW holds an independent increment for each component of y, or
/// `Noise::sources` of them. The members are for the solver, and may change.
///
/// Each step draws one increment, whatever happens inside it. The state at an output time or an event between two steps
/// is drawn from the Brownian bridge between them, so it has its full variance. Outputs never change the path, and
/// neither does an event whose action changes nothing. After an event, the sample takes the rest of the same step.
///
/// Events look along a straight line between steps. A source of noise that moves an event's function stays on that line
/// at the event. The action must then end the sample or move it off the surface: a path that stayed would cross
/// endlessly, and ends as StepTooSmall.
template <class Noise, class Streams = Random> struct EulerMaruyama {
    /// Its name in errors and in a plugin's manifest.
    static constexpr const char* name = "EulerMaruyama";

    /// Takes the noise, and a random stream for each sample.
    EulerMaruyama(const Noise& term, Streams streams) : noise(term), random(std::move(streams)) {}

    /// The function that gives g dW.
    Noise noise;
    /// The samples' streams.
    Streams random;
};

}  // namespace eagle::ode
