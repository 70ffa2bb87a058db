// Fehlberg's explicit Runge-Kutta pair of orders 7 and 8 (NASA TR R-287, 1968). It advances with the order 8 result.
#pragma once

namespace eagle::ode {

/// For smooth, non-stiff systems at tight tolerances. The members are for the solver, and may change.
struct Fehlberg78 {
    static constexpr int stages = 13;
    static constexpr int order = 8;

    // clang-format off
    static constexpr double nodes[stages] = {0, 2. / 27, 1. / 9, 1. / 6, 5. / 12, 1. / 2, 5. / 6, 1. / 6, 2. / 3, 1. / 3, 1, 0, 1};

    static constexpr double coupling[stages][stages] = {
        {},
        {2. / 27},
        {1. / 36, 1. / 12},
        {1. / 24, 0, 1. / 8},
        {5. / 12, 0, -25. / 16, 25. / 16},
        {1. / 20, 0, 0, 1. / 4, 1. / 5},
        {-25. / 108, 0, 0, 125. / 108, -65. / 27, 125. / 54},
        {31. / 300, 0, 0, 0, 61. / 225, -2. / 9, 13. / 900},
        {2, 0, 0, -53. / 6, 704. / 45, -107. / 9, 67. / 90, 3},
        {-91. / 108, 0, 0, 23. / 108, -976. / 135, 311. / 54, -19. / 60, 17. / 6, -1. / 12},
        {2383. / 4100, 0, 0, -341. / 164, 4496. / 1025, -301. / 82, 2133. / 4100, 45. / 82, 45. / 164, 18. / 41},
        {3. / 205, 0, 0, 0, 0, -6. / 41, -3. / 205, -3. / 41, 3. / 41, 6. / 41},
        {-1777. / 4100, 0, 0, -341. / 164, 4496. / 1025, -289. / 82, 2193. / 4100, 51. / 82, 33. / 164, 12. / 41, 0, 1}};

    static constexpr double weights[stages] = {0, 0, 0, 0, 0, 34. / 105, 9. / 35, 9. / 35, 9. / 280, 9. / 280, 0, 41. / 840, 41. / 840};
    static constexpr double errorWeights[stages] = {41. / 840, 0, 0, 0, 0, 0, 0, 0, 0, 0, 41. / 840, -41. / 840, -41. / 840};

    // That estimate only compares stages taken at equal times, such as the twins, so it cannot see an error that time
    // causes. In time, a step is a seven-point Newton-Cotes rule, and the spare estimate is its difference from Weddle's.
    static constexpr int twins[2] = {10, 12};
    static constexpr double spareErrorWeights[stages] = {1. / 840, 0, 0, 0, 0, -20. / 840, -6. / 840, -6. / 840, 15. / 840, 15. / 840, 0, 0, 1. / 840};
    // clang-format on
};

}  // namespace eagle::ode
