// Hairer and Wanner's RODAS: a stiffly accurate, L-stable Rosenbrock pair of orders 4 and 3, with dense output of order
// 3. The table is in the form that needs no products with the Jacobian.
#pragma once

namespace eagle::ode {

/// The method for stiff systems and constraints, down to tolerances of about 1e-5. It has order 4, or 3 between steps,
/// and takes 7 slopes and a Jacobian a step. One of those slopes checks the error inside the step, which the method's
/// own estimate misses in a very stiff component. The members are for the solver, and may change.
///
/// The system is called on Duals, so its t, y and dydt must be `auto`. It may have two static constexpr members:
///
/// - `bool dependsOn(int slope, int component)` states the Jacobian's pattern. The matrix is ordered while compiling,
///   and compilers limit that work to about 200 components. A sparse matrix has its pivots on the diagonal, in one
///   order for all samples; if they magnify rounding errors enough to matter, the step is made shorter, which mends
///   them. A matrix that is tiny, or large and mostly full, is kept dense, and each sample chooses its own pivots. One
///   of more than 16,384 entries does not compile.
/// - `double massMatrix(int row, int column)` gives the constant M of M y' = f(t, y). After a switch or an action,
///   Newton's method solves the constraints again, and the constrained components jump. That is no crossing for an
///   event, and an output at that very time has the values from before. A large system stays sparse only if equation k
///   involves component k.
struct Rosenbrock43 {
    static constexpr const char* name = "Rosenbrock43";
    static constexpr int stages = 6;
    static constexpr int order = 4;
    static constexpr double gamma = 0.25;

    // clang-format off
    static constexpr double nodes[stages] = {0, 0.386, 0.21, 0.63, 1, 1};
    static constexpr double timeWeights[stages] = {0.25, -0.1043, 0.1035, -0.0362};

    static constexpr double coupling[stages][stages] = {
        {},
        {1.544},
        {0.9466785280815826, 0.2557011698983284},
        {3.314825187068521, 2.896124015972201, 0.9986419139977817},
        {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895},
        {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1}};

    static constexpr double feedback[stages][stages] = {
        {},
        {-5.6688},
        {-2.430093356833875, -0.2063599157091915},
        {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
        {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616},
        {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}};

    static constexpr double weights[stages] = {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1, 1};
    static constexpr double errorWeights[stages] = {0, 0, 0, 0, 0, 1};

    static constexpr int denseRows = 2;
    static constexpr double denseWeights[denseRows][stages] = {
        {10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823, 1.025137723295662},
        {-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386, -6.594389125716872}};
    // clang-format on
};

}  // namespace eagle::ode
