// Stiff, large and random systems, and states of floats, Duals and SoftDoubles.
#include <numbers>

#include "ode/Methods.h"

namespace {

using namespace odetest;
using aether::Dual;
using aether::Vec;
using eagle::in;
using ode::Crossing;
using support::throwsSaying;

BACKEND_SUITE(Kinds);

struct Robertson {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        dydt[0] = 1e4 * y[1] * y[2] - 0.04 * y[0];
        dydt[2] = 3e7 * y[1] * y[1];
        dydt[1] = -dydt[0] - dydt[2];
    }
};

TEST_P(Kinds, RobertsonsSystemReachesThePublishedValues) {
    const Array<Vec<double, 3>> y(device, {{1, 0, 0}});
    const auto solution = ode::solve(device, ode::Rosenbrock43{}, Robertson{},
                                     {.to = 1e11, .relTol = 1e-9, .absTol = {1e-18, 1e-22, 1e-18}}, y);
    EXPECT_EQ(solution.status.download()[0], Status::Done);
    EXPECT_LT(solution.steps.download()[0], 10'000);
    EXPECT_NEAR(y.download()[0][0] / 2.083340149701255e-8, 1, 1e-8);
    EXPECT_NEAR(y.download()[0][2], 0.9999999791665050, 1e-12);
}

/// Pairs of components spiral in, each sample and pair at its own rate. Fast turns need pivots. The last component
/// holds the sample's rate, and the one before it feels a drag whose derivative at rest is NaN.
struct Spirals {
    static constexpr int pairs = 15;
    using State = Vec<double, 2 * pairs + 2>;

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        for (int k = 0; k < pairs; ++k) {
            const auto rate = y[2 * pairs + 1] * (k + 1);
            dydt[k] = rate * (y[k + pairs] - 0.5 * y[k]);
            dydt[k + pairs] = -rate * (y[k] + 0.5 * y[k + pairs]);
        }
        const auto& v = y[2 * pairs];
        dydt[2 * pairs] = 1 - v * (v * v * eagle::rsqrt(v * v + 1e-320));
    }
};

TEST_P(Kinds, ThirtyTwoComponentsWorkAndEachLanePivotsForItself) {
    using Method = Solver<Spirals, Spirals::State>;
    std::vector<Spirals::State> start(9);
    for (std::size_t i = 0; i < start.size(); ++i) {
        std::fill_n(start[i].begin(), Spirals::pairs, 1);
        start[i][2 * Spirals::pairs + 1] = i % 2 == 0 ? 0.1 * (i + 1) : 30.0 * i;
    }
    for (const Method& method : {Method::of(ode::Rosenbrock43{}), Method::of(ode::Tsitouras54{})}) {
        SCOPED_TRACE(method.name);
        const Options options{.to = 1, .relTol = 1e-5, .absTol = 1e-5, .saveAt = {0.5}};
        const auto ends = method.each(device, {}, options, start);
        for (const auto& end : ends) {
            EXPECT_NEAR(end.y[2 * Spirals::pairs], std::tanh(1), 1e-4);
            for (int k = 0; k < Spirals::pairs; ++k) {
                const double angle = 0.5 * end.y[2 * Spirals::pairs + 1] * (k + 1);
                EXPECT_NEAR(end.saved[0][k], std::exp(-angle / 2) * std::cos(angle), 1e-4);
            }
        }
        EXPECT_TRUE(method.each(device, {}, options, {start[3]})[0] == ends[3]);
    }
}

TEST(Matrix, SolvesWithADifferentPivotInEachLane) {
    using Lanes = aether::Packet<double, 2>;
    const double entries[2][3][3] = {{{0, 1, 2}, {1, 0, 0}, {3, 1e-20, 1}}, {{1e-20, 2, 1}, {4, 0, 1}, {0, 5, 0}}};
    ode::detail::Matrix<Vec<Lanes, 3>> matrix{};
    Vec<Lanes, 3> product{};
    for (int lane = 0; lane < 2; ++lane) {
        for (int row = 0; row < 3; ++row) {
            const double* values = entries[lane][row];
            for (int c = 0; c < 3; ++c) matrix(row, c).set(lane, values[c]);
            product[row].set(lane, values[0] + 2 * values[1] + 3 * values[2]);
        }
    }
    matrix.factorise();
    const auto x = matrix.solve(product);
    for (int c = 0; c < 3; ++c) EXPECT_TRUE(aether::all(aether::abs(x[c] - (c + 1)) < 1e-14));
}

struct Bell {
    EAGLE_HD void operator()(const auto& t, const auto& y, auto& dydt) const { dydt = -2 * t * y * y; }
};

TEST_P(Kinds, EachMethodSolvesInFloat) {
    for (const auto& method : allMethods<Bell, float>()) {
        SCOPED_TRACE(method.name);
        const Options options{.to = 2, .step = method.fixed ? 0.01 : 0, .saveAt = {0.5}};
        const auto end = method.each(device, {}, options, {1.0F})[0];
        EXPECT_EQ(end.time, 2);
        EXPECT_NEAR(end.y, 0.2, 2e-6);
        EXPECT_NEAR(end.saved[0], 0.8, 5e-6);
        EXPECT_TRUE(!method.fixed || end.steps == 200);
        EXPECT_TRUE(throwsSaying({"float cannot tell apart"},
                                 [&] { method.each(device, {}, {.from = 1e9, .to = 1e9 + 1}, {1.0F}); }));
    }
}

/// The state is height, speed, and a clock that gives the time of a stop its derivatives.
struct Fall {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& gravity,
                             const auto& /*e*/) const {
        dydt = {y[1], -gravity, 1};
    }
};

struct Height {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto&... /*columns*/) const { return y[0]; }
};

struct Bounce {
    EAGLE_HD auto operator()(const auto& /*t*/, auto& y, const auto& /*gravity*/, const auto& e) const {
        y[1] *= -e;
        return eagle::select(e > 0, Status::Running, Status::Stopped);
    }
};

auto ball() { return ode::withEvent(Fall{}, Height{}, Crossing::Falling, Bounce{}); }

TEST_P(Kinds, AFloatBallPilesUpAboveTheFloor) {
    const Array<Vec<float, 3>> y(device, std::vector(1, Vec<float, 3>{1, 0, 0}));
    const auto solution =
        ode::solve(device, ode::Tsitouras54{}, ball(), {.to = 10}, y, eagle::local(9.81F), eagle::local(0.8F));
    EXPECT_EQ(solution.status.download()[0], Status::StepTooSmall);
    EXPECT_NEAR(solution.time.download()[0], 4.063712768871578, 1e-3);
    EXPECT_GE(y.download()[0][0], 0);
}

template <int N> void expectNear(const Dual<double, N>& got, const Dual<double, N>& expected, double tolerance) {
    EXPECT_NEAR(got.value(), expected.value(), tolerance);
    for (int k = 0; k < N; ++k) EXPECT_NEAR(got.derivative(k), expected.derivative(k), tolerance) << "variable " << k;
}

TEST_P(Kinds, DerivativesFollowTheTimeOfAnEvent) {
    using D = Dual<double, 3>;
    const D height = D::variable(1, 0);
    const D gravity = D::variable(9.81, 1);
    const D e = D::variable(0.8, 2);
    const Array<Vec<D, 3>> y(device, std::vector(2, Vec<D, 3>{height, 0, 0}));
    const auto solution = ode::solve(device, ode::Tsitouras54{}, ball(), {.to = 1.5, .saveAt = {0.75}}, y,
                                     eagle::Scalar<D>(device, gravity), in(Array<D>(device, {e, D(0)})));

    const D impact = eagle::sqrt(2 * height / gravity);
    const auto flight = [&](const D& since, const D& share) { return gravity * since * (share * impact - since / 2); };
    expectNear(solution.saved(0).download()[0][0], flight(0.75 - impact, e), 1e-10);
    expectNear(y.download()[0][0], flight(1.5 - impact * (1 + 2 * e), e * e), 1e-10);
    expectNear(y.download()[1][0], D(0), 1e-10);
    expectNear(y.download()[1][2], impact, 1e-10);
}

/// The slope switches at a moment that is itself a variable.
struct Switched {
    EAGLE_HD void operator()(const auto& t, const auto& /*y*/, auto& dydt, const auto& moment) const {
        dydt = eagle::select(t <= moment, 1.0, 3.0);
    }
};

struct Timer {
    EAGLE_HD auto operator()(const auto& t, const auto& /*y*/, const auto& moment) const { return t - moment; }
};

struct Nothing {
    EAGLE_HD void operator()(const auto& /*t*/, auto& /*y*/, const auto& /*moment*/) const {}
};

TEST_P(Kinds, AnEventAtAJumpInTheSlopeMakesTheDerivativesRight) {
    using D = Dual<double, 1>;
    const Array<D> y(device, 1);
    ode::solve(device, ode::Tsitouras54{}, ode::withEvent(Switched{}, Timer{}, Crossing::Rising, Nothing{}),
               {.to = 2, .relTol = 1e-10, .absTol = 1e-10}, y, eagle::local(D::variable(0.7, 0)));
    expectNear(y.download()[0], 6 - 2 * D::variable(0.7, 0), 1e-7);
}

struct Noon {
    EAGLE_HD auto operator()(const auto& t, const auto& /*y*/, const auto& /*moment*/) const { return t - 0.5; }
};

TEST_P(Kinds, ATieThatTheVariablesWouldBreakHasNoDerivative) {
    using D = Dual<double, 1>;
    const Array<D> y(device, 3);
    const auto timed = ode::withEvent(Switched{}, Timer{}, Crossing::Rising, Nothing{});
    const auto solution =
        ode::solve(device, ode::Tsitouras54{}, ode::withEvent(timed, Noon{}, Crossing::Rising, Nothing{}), {.to = 2}, y,
                   in(Array<D>(device, {D::variable(0.5, 0), D(0.5), D::variable(0.7, 0)})));
    EXPECT_EQ(solution.status.download(), (std::vector{Status::NonFinite, Status::Done, Status::Done}));
}

struct Relax {
    EAGLE_HD void operator()(const auto& t, const auto& y, auto& dydt, const auto& rate) const {
        dydt = rate * (t - y);
    }
};

TEST_P(Kinds, DerivativesPassThroughARosenbrockMethod) {
    using D = Dual<double, 2>;
    const std::vector rates{D::variable(2, 1), D::variable(1e6, 1)};
    const Array<D> y(device, std::vector(2, D::variable(3, 0)));
    const auto solution =
        ode::solve(device, ode::Rosenbrock43{}, Relax{}, {.to = 1, .relTol = 1e-9, .absTol = 1e-9, .saveAt = {0.4}}, y,
                   in(Array<D>(device, rates)));
    for (std::size_t i = 0; i < 2; ++i) {
        const auto exact = [&](double t) {
            return t - 1 / rates[i] + (D::variable(3, 0) + 1 / rates[i]) * eagle::exp(-rates[i] * t);
        };
        expectNear(y.download()[i], exact(1), 1e-8);
        expectNear(solution.saved(0).download()[i], exact(0.4), 1e-8);
    }
}

TEST_P(Kinds, TheErrorOfADerivativeIsControlledWhereTheValueRests) {
    using D = Dual<double, 1>;
    const Array<D> y(device, {D(0)});
    ode::solve(device, ode::Fehlberg78{}, Relax{}, {.to = 1}, y, eagle::local(D::variable(0, 0)));
    expectNear(y.download()[0], D::variable(0, 0) / 2, 1e-9);
}

TEST_P(Kinds, ASoftDoubleStateSolves) {
    const Array<aether::SoftDouble> y(device, {aether::SoftDouble(1.0)});
    const auto solution =
        ode::solve(device, ode::Tsitouras54{}, Bell{}, {.to = 2, .relTol = 1e-10, .absTol = 1e-10, .saveAt = {1}}, y);
    EXPECT_NEAR(static_cast<double>(y.download()[0]), 0.2, 1e-9);
    EXPECT_NEAR(static_cast<double>(solution.saved(0).download()[0]), 0.5, 1e-9);
}

/// Geometric Brownian motion, beside the Wiener process that drives it.
struct Drift {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const { dydt[0] = y[0]; }
};

struct Volatility {
    static constexpr int sources = 1;

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, const auto& dW, auto& dy) const {
        dy = {y[0] * dW[0], dW[0]};
    }
};

using Path = Vec<double, 2>;

std::vector<End<Path>> paths(const eagle::Device& device, std::size_t n, const Options& options) {
    const Array<Path> y(device, std::vector(n, Path{1, 0}));
    const ode::EulerMaruyama method(Volatility{}, eagle::Random(device, n, /*seed=*/1));
    return download(y, ode::solve(device, method, Drift{}, options, y), options.saveAt.size());
}

template <class Ends, class Function> double mean(const Ends& ends, Function function) {
    double sum = 0;
    for (const auto& end : ends) sum += function(end);
    return sum / ends.size();
}

TEST_P(Kinds, EulerMaruyamaHasStrongOrderOneHalfAndWeakOrderOne) {
    const auto strong = [&](double step) {
        return mean(paths(device, 4000, {.to = 1, .step = step}),
                    [](const auto& end) { return std::abs(end.y[0] - std::exp(0.5 + end.y[1])); });
    };
    EXPECT_NEAR(std::log2(strong(1.0 / 32) / strong(1.0 / 128)) / 2, 0.5, 0.1);

    // The mean is (1 + step)^steps, which is e less about e * step / 2.
    for (const double step : {0.5, 0.25}) {
        const double average =
            mean(paths(device, 40'000, {.to = 1, .step = step}), [](const auto& end) { return end.y[0]; });
        EXPECT_NEAR(average, std::pow(1 + step, 1 / step), 0.05);
    }
}

TEST_P(Kinds, ARandomPathIsSavedWithItsFullVariance) {
    const auto split = paths(device, 20'000, {.to = 1, .step = 1, .saveAt = {0.5}});
    EXPECT_NEAR(mean(split, [](const auto& end) { return end.saved[0][1] * end.saved[0][1]; }), 0.5, 0.025);

    // An output at a step's start, or behind it only by rounding, must not hide the next. 3 * 0.3 is below 0.9.
    for (const double sign : {1, -1}) {
        const std::vector<double> times{0, 0, 0.1, 0.2, 0.9, 1.05, 1.05, 1.1};
        Options options{.to = sign * 1.2, .step = 0.3};
        for (const double time : times) options.saveAt.push_back(sign * time);
        const auto ends = paths(device, 20'000, options);
        for (std::size_t k = 1; k < times.size(); ++k) {
            const double variance =
                mean(ends, [&](const auto& end) { return std::pow(end.saved[k][1] - end.saved[k - 1][1], 2); });
            const double expected = times[k] - times[k - 1];
            EXPECT_NEAR(variance, expected, 0.05 * expected) << options.saveAt[k];
        }
    }
}

TEST_P(Kinds, ARandomPathBelongsToItsSample) {
    const auto many = paths(device, 50, {.to = 1, .step = 0.1, .saveAt = {0.3, 0.7}});
    const auto few = paths(device, 3, {.to = 1, .step = 0.1});
    for (std::size_t i = 0; i < few.size(); ++i) EXPECT_EQ(few[i].y, many[i].y);

    const ode::EulerMaruyama method(Volatility{}, eagle::Random(device, 3, /*seed=*/1));
    EXPECT_TRUE(throwsSaying({"the Random has 3 streams, but y has 2"}, [&] {
        ode::solve(device, method, Drift{}, Options{.to = 1, .step = 0.1}, Array<Path>(device, 2));
    }));
}

struct Shake {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, const auto& dW, auto& dy) const { dy = dW; }
};

struct Rest {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, auto& /*dydt*/) const {}
};

struct Lift {
    float by;
    bool stops = false;

    EAGLE_HD Status operator()(const auto& /*t*/, auto& y) const {
        y[0] += by;
        return stops ? Status::Stopped : Status::Running;
    }
};

auto walk(const Array<Vec<float, 2>>& y, double step, Lift lift) {
    return ode::solve(y.device(), ode::EulerMaruyama(Shake{}, eagle::Random(y.device(), y.size(), /*seed=*/2)),
                      ode::withEvent(Rest{}, Height{}, Crossing::Falling, lift), {.to = 1, .step = step}, y);
}

TEST_P(Kinds, ARandomWalkGoesOnOnlyIfItIsMovedOffTheSurface) {
    const auto statuses = [&](Lift lift) {
        return walk({device, std::vector(300, Vec<float, 2>{0.2F, 0})}, 0.01, lift).status.download();
    };
    std::vector expected = statuses({0, true});
    EXPECT_GT(std::ranges::count(expected, Status::Stopped), 200);
    std::replace(expected.begin(), expected.end(), Status::Stopped, Status::StepTooSmall);
    EXPECT_EQ(statuses({0}), expected);
    EXPECT_EQ(statuses({0.5F}), std::vector(300, Status::Done));
}

TEST_P(Kinds, ARandomWalkInFloatMeetsABarrier) {
    constexpr std::size_t n = 4000;
    constexpr double step = 0.02;
    const Array<Vec<float, 2>> y(device, std::vector(n, Vec<float, 2>{1, 0}));
    const auto solution = walk(y, step, {0, true});

    // Watching only at steps moves the barrier by 0.5826 √step (Broadie, Glasserman and Kou).
    const double hit = mean(solution.status.download(), [](Status status) { return status == Status::Stopped; });
    EXPECT_NEAR(hit, std::erfc((1 + 0.5826 * std::sqrt(step)) / std::numbers::sqrt2), 0.025);
    EXPECT_GT(mean(y.download(), [](const auto& end) { return end[0] > -1e-4; }), 0.9999);
}

}  // namespace
