// The classical Runge-Kutta method of order 4, with a fixed step.
#pragma once

namespace eagle::ode {

/// The classical method, with the fixed `step` of the options and no estimate of its error. It has order 4, or 3
/// between steps, and takes 4 slopes a step. The members are for the solver, and may change.
struct RungeKutta4 {
    static constexpr const char* name = "RungeKutta4";
    static constexpr int stages = 4;
    static constexpr int order = 4;
    static constexpr int extraStages = 0;
    static constexpr int denseRows = 0;

    static constexpr double nodes[stages] = {0, 0.5, 0.5, 1};
    static constexpr double coupling[stages][stages] = {{}, {0.5}, {0, 0.5}, {0, 0, 1}};
    static constexpr double weights[stages] = {1. / 6, 1. / 3, 1. / 3, 1. / 6};
};

}  // namespace eagle::ode
