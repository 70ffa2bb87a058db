// Tsitouras's explicit Runge-Kutta pair of orders 5 and 4, with dense output of order 4 (Computers & Mathematics with
// Applications 62, 2011).
#pragma once

namespace eagle::ode {

/// The first choice for a non-stiff system, down to tolerances of about 1e-7. It has order 5, or 4 between steps, and
/// takes 6 slopes a step. The members are for the solver, and may change.
struct Tsitouras54 {
    static constexpr const char* name = "Tsitouras54";
    static constexpr int stages = 6;
    static constexpr int order = 5;
    static constexpr int extraStages = 0;
    static constexpr int denseRows = 1;

    // clang-format off
    static constexpr double nodes[stages] = {0, 0.161, 0.327, 0.9, 0.9800255409045097, 1};

    static constexpr double coupling[stages][stages] = {
        {},
        {0.161},
        {-0.008480655492356989, 0.335480655492357},
        {2.8971530571054935, -6.359448489975075, 4.3622954328695815},
        {5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525},
        {5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383}};

    static constexpr double weights[stages] = {0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742,
        -3.290069515436081, 2.324710524099774};

    static constexpr double errorWeights[stages + 1] = {0.0017800110522257714, 0.0008164344596567469,
        -0.007880878010261995, 0.1447110071732629, -0.5823571654525552, 0.45808210592918697, -0.015151515151515152};

    static constexpr double denseWeights[denseRows][stages + 1] = {
        {-1.0530884977290216, 0.1017, 2.490627285651253, -16.548102889244902, 47.37952196281928, -34.87065786149661,
         2.5}};
    // clang-format on
};

}  // namespace eagle::ode
