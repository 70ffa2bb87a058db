// Fehlberg's explicit Runge-Kutta pair of orders 7 and 8 (NASA TR R-287, 1968). It advances with the order 8 result.
#pragma once

namespace eagle::ode {

/// A method for smooth, non-stiff systems that time does not drive. It has order 8, or 7 between steps, and takes 13
/// slopes a step, or 17 to look inside one. The members are for the solver, and may change.
///
/// Fehlberg's own error estimate is blind to a slope of time alone. So a component whose slope changes with t, or not
/// with y, must also pass a quadrature estimate of order 6. That takes about two to four times the steps, and
/// DormandPrince853 suits such systems better. To find those components, each trial takes one more slope. A system that
/// ignores t is spared it by the member `static constexpr bool autonomous = true;`, which changes no result.
struct Fehlberg78 {
    static constexpr const char* name = "Fehlberg78";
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
    // The second twin's row is the first's, less the row between them, with -1 more for stage 0 and 1 for stage 11.
    static constexpr int twins[2] = {10, 12};
    static constexpr double spareErrorWeights[stages] = {1. / 840, 0, 0, 0, 0, -20. / 840, -6. / 840, -6. / 840, 15. / 840, 15. / 840, 0, 0, 1. / 840};

    // Fehlberg gave no dense output. This one has order 7: each row is the least-norm solution of the order conditions,
    // for order 5 in the first extra stage and order 6 in the others.
    static constexpr int extraStages = 4;
    static constexpr int denseRows = 4;
    static constexpr double extraNodes[extraStages] = {0.75, 0.1, 0.25, 0.9};
    static constexpr double extraCoupling[extraStages][stages + 1 + extraStages] = {
        {0.033680322382306255, 0, 0, 0, 0, 0.16715764322530569, 0.04950577567110289, 0.1689138102640805,
         0.11010163295163175, 0.19814627721040973, -0.0037285946957143603, 0.033680322382306255,
         -0.0037285946957143603, -0.0037285946957143603},
        {0.027725954761904762, 0, 0, 0, 0, -0.035784190476190476, -0.06029845714285714, 0.058674342857142854,
         -0.006407357142857143, 0.0010284428571428572, -0.005270745238095238, 0.027725954761904762,
         -0.005270745238095238, 0.0176976, 0.0801792},
        {0.018637572786562927, 0, 0, 0, 0, 0.008030678718990086, 0.006137211916925386, 0.11101051405209102,
         -0.0008489852526508784, 0.005705596130796973, 0.0042864537167205735, 0.018637572786562927,
         0.0042864537167205735, -0.009195535171107938, -0.008347583225054078, 0.09166004982344242},
        {0.022249112359280558, 0, 0, 0, 0, 0.26681195599147395, 0.08793525890481521, 0.0990102952564065,
         0.02243868715082358, 0.023130876922798038, -0.005964231297348504, 0.022249112359280558,
         -0.005964231297348504, 0.01764964578326949, 0.1516309762385338, 0.0667102942785053, 0.13211224734951002}};
    static constexpr double denseWeights[denseRows][stages + 1 + extraStages] = {
        {-7.12486641252464, 0, 0, 0, 0, 2.901989150090416, -6.175123405503152, 10.784164996823225,
         -0.24191266311519477, 0.8180428620302038, 2.666576929551613, 0.18519839912244976, -4.643487882095477,
         1.7633139468582506, 0, 8.196487626867373, -14.457643622200584, 5.327260074095517},
        {9.373606698923155, 0, 0, 0, 0, -5.803978300180832, 21.107003567763062, -30.325086750403205,
         1.031122623527687, -2.183383021357705, -3.707778483727851, -4.489015416863518, 10.154843632058823,
         2.974873607785, 0, 2.3757935150340215, 28.915287244401167, -29.4232889169598},
        {22.374680286072692, 0, 0, 0, 0, -32.790837854128995, 31.845950833292605, -83.92551683690924,
         0.36288548946776794, -6.872831239919847, -10.753384487561704, -10.670706873238519, 22.292002671749508,
         -9.374353256209796, 0, 0.026397705722600237, 101.55432940243067, -24.06861584076774},
        {-39.49410531689013, 0, 0, 0, 0, 65.58167570825799, -128.55676653145008, 232.71589853868335,
         -4.77982503298959, 17.79971653389375, 19.755017223371652, 41.56163396669726, -61.30072206021573,
         11.741699505412585, 0, -87.6403829990328, -203.10865880486134, 135.72481926912306}};
    // clang-format on
};

}  // namespace eagle::ode
