// States of Duals. Every expected value is a closed form.
#include "ode/Ball.h"

namespace {

using namespace odetest;
using aether::Dual;
using aether::Vec;
using eagle::in;
using ode::Crossing;

BACKEND_SUITE(Derivatives);

template <int N> void expectNear(const Dual<double, N>& got, const Dual<double, N>& expected, double tolerance) {
    EXPECT_NEAR(got.value(), expected.value(), tolerance);
    for (int k = 0; k < N; ++k) EXPECT_NEAR(got.derivative(k), expected.derivative(k), tolerance) << "variable " << k;
}

TEST_P(Derivatives, DerivativesFollowTheTimeOfAnEvent) {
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

TEST_P(Derivatives, AnEventAtAJumpInTheSlopeMakesTheDerivativesRight) {
    using D = Dual<double, 1>;
    const Array<D> y(device, 1);
    const auto solution =
        ode::solve(device, ode::Tsitouras54{}, ode::withEvent(Switched{}, Timer{}, Crossing::Rising, Nothing{}),
                   {.to = 2, .relTol = 1e-10, .absTol = 1e-10}, y, eagle::local(D::variable(0.7, 0)));
    EXPECT_EQ(solution.status.download()[0], Status::Done);
    expectNear(y.download()[0], 6 - 2 * D::variable(0.7, 0), 1e-7);
}

struct Noon {
    EAGLE_HD auto operator()(const auto& t, const auto& /*y*/, const auto& /*moment*/) const { return t - 0.5; }
};

TEST_P(Derivatives, ATieThatTheVariablesWouldBreakHasNoDerivative) {
    using D = Dual<double, 1>;
    const Array<D> y(device, 3);
    const auto timed = ode::withEvent(Switched{}, Timer{}, Crossing::Rising, Nothing{});
    const auto solution =
        ode::solve(device, ode::Tsitouras54{}, ode::withEvent(timed, Noon{}, Crossing::Rising, Nothing{}), {.to = 2}, y,
                   in(Array<D>(device, {D::variable(0.5, 0), D(0.5), D::variable(0.7, 0)})));
    EXPECT_EQ(solution.status.download(), (std::vector{Status::NonFinite, Status::Done, Status::Done}));
}

/// One system for many cases. Up to Floor, the variable moves a jump in the slope.
struct Rough {
    enum Kind : std::uint8_t { Timed, Slight, Sudden, Level, Floor, Fixed, Kink, Cusp, Steep, Resting } kind;
    double slight;

    EAGLE_HD void operator()(const auto& t, const auto& y, auto& dydt, const auto& p) const {
        if (kind == Timed) dydt = eagle::select(t < p, 1.0, 0.0);
        if (kind == Slight) dydt = eagle::select(t < p, 1.0, 1 + slight) * eagle::cos(t - 1);
        if (kind == Sudden) dydt = eagle::tanh(1e12 * (t - p));
        if (kind == Level) dydt = eagle::select(y < 0.4, p, 2 * p);
        if (kind == Floor) dydt = eagle::floor(t / p);
        if (kind == Fixed) dydt = eagle::select(t < 1, p * p, 0.0);
        if (kind == Kink) dydt = eagle::abs(t - p);
        if (kind == Cusp) dydt = p * eagle::sqrt(eagle::abs(t - 1));
        if (kind == Steep) dydt = eagle::tanh(50 * (t - p));
        if (kind == Resting) dydt = 100 * (eagle::sqrt(p) - y);
    }
};

template <class Method, class Real> void checkRoughSlopes(const eagle::Device& device, const Options& options) {
    using D = Dual<Real, 2>;
    std::vector<D> values;
    for (const double p : support::uniform(20, 0.5, 1.5, 1)) values.push_back(D::variable(p, 1));
    const auto solve = [&](Rough::Kind kind) {
        const Array<D> y(device, std::vector(values.size(), D::variable(kind == Rough::Resting ? 0 : 0.1F, 0)));
        return download(y,
                        ode::solve(device, Method{}, Rough{kind, sizeof(Real) == 8 ? 1e-6 : 1e-2}, options, y,
                                   in(Array<D>(device, values))),
                        0);
    };
    for (const auto kind : {Rough::Timed, Rough::Slight, Rough::Sudden, Rough::Level, Rough::Floor}) {
        for (const auto& end : solve(kind)) {
            EXPECT_EQ(end.status, Status::SlopeJumped) << Method::name << ", kind " << int{kind};
        }
    }
    const auto expectSlopes = [&](Rough::Kind kind, auto exact) {
        const auto ends = solve(kind);
        for (std::size_t i = 0; i < ends.size(); ++i) {
            EXPECT_EQ(ends[i].status, Status::Done) << Method::name << ", kind " << int{kind};
            EXPECT_NEAR(ends[i].y.derivative(1), exact(values[i].value()), options.step > 0 ? 2e-2 : 5e-3)
                << Method::name << ", kind " << int{kind};
        }
    };
    expectSlopes(Rough::Fixed, [](double p) { return 2 * p; });
    expectSlopes(Rough::Kink, [](double p) { return 2 * p - 2; });
    expectSlopes(Rough::Cusp, [](double) { return 4.0 / 3; });
    expectSlopes(Rough::Steep, [](double) { return -2; });
    expectSlopes(Rough::Resting, [](double p) { return 0.5 / std::sqrt(p); });
}

TEST_P(Derivatives, OnlyAJumpThatTheVariablesMoveEndsASample) {
    checkRoughSlopes<ode::Tsitouras54, double>(device, {.to = 2});
    checkRoughSlopes<ode::DormandPrince853, double>(device, {.to = 2, .relTol = 1e-8});
    checkRoughSlopes<ode::RungeKutta4, double>(device, {.to = 2, .step = 0.01});
    checkRoughSlopes<ode::Tsitouras54, float>(device, {.to = 2, .relTol = 1e-5, .absTol = 1e-5});
}

struct Friction {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        dydt = eagle::select(y > 0, -1.0, 1.0);
    }
};

struct Calm {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, auto& dydt) const { dydt = -1.0; }
};

struct NoiseBelowZero {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, const auto& dW, auto& dy) const {
        dy = eagle::select(y > 0, 0.01, 0.1) * dW;
    }
};

struct Gated {
    EAGLE_HD auto operator()(const auto& t, const auto& y) const { return y - eagle::select(t < 0.5, 0.0, 2.0); }
};

TEST_P(Derivatives, SoDoesOneThatOnlyStagesCrossOrOneInTheNoiseOrInAnEventsFunction) {
    using D = Dual<double, 1>;
    const auto statuses = [&](const auto& method, const auto& system, double first) {
        const Array<D> y(device, {D::variable(first, 0), D::variable(9, 0)});
        return ode::solve(device, method, system, {.to = 1, .step = 0.125}, y).status.download();
    };
    const std::vector expected{Status::SlopeJumped, Status::Done};
    EXPECT_EQ(statuses(ode::RungeKutta4{}, Friction{}, 0.3), expected);
    EXPECT_EQ(statuses(ode::EulerMaruyama(NoiseBelowZero{}, eagle::Random(device, 2, 1)), Calm{}, 0.3), expected);
    EXPECT_EQ(statuses(ode::RungeKutta4{}, ode::withEvent(Calm{}, Gated{}, Crossing::Falling), 1.5), expected);
}

struct HiddenSwitch {
    double rate;
    Dual<double, 1> moment;

    EAGLE_HD void operator()(const auto& t, const auto& /*y*/, auto& dydt) const {
        dydt = eagle::select(t < moment, rate, 0.0);
    }
};

TEST_P(Derivatives, AVariableAmongTheSystemsMembersIsNotOverlooked) {
    using D = Dual<double, 1>;
    const Array<D> y(device, 1);
    const auto solution = ode::solve(device, ode::Tsitouras54{}, HiddenSwitch{1, D::variable(1, 0)}, {.to = 2}, y);
    EXPECT_EQ(solution.status.download()[0], Status::SlopeJumped);
    EXPECT_NEAR(solution.time.download()[0], 1, 1e-3);
    expectNear(y.download()[0], D(solution.time.download()[0]), 1e-12);
}

TEST_P(Derivatives, AKinkIsAJumpInTheFirstOfTwoDerivatives) {
    using D = Dual<Dual<double, 1>, 1>;
    const auto status = [&](Rough::Kind kind) {
        const Array<D> y(device, 1);
        const D p = D::variable(Dual<double, 1>::variable(0.7, 0), 0);
        return ode::solve(device, ode::Tsitouras54{}, Rough{kind, 0}, {.to = 2}, y, eagle::local(p))
            .status.download()[0];
    };
    EXPECT_EQ(status(Rough::Kink), Status::SlopeJumped);
    EXPECT_EQ(status(Rough::Steep), Status::Done);
}

struct Relax {
    EAGLE_HD void operator()(const auto& t, const auto& y, auto& dydt, const auto& rate) const {
        dydt = rate * (t - y);
    }
};

TEST_P(Derivatives, DerivativesPassThroughARosenbrockMethod) {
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

TEST_P(Derivatives, TheErrorOfADerivativeIsControlledWhereTheValueRests) {
    using D = Dual<double, 1>;
    const Array<D> y(device, {D(0)});
    const auto solution = ode::solve(device, ode::Fehlberg78{}, Relax{}, {.to = 1}, y, eagle::local(D::variable(0, 0)));
    EXPECT_EQ(solution.status.download()[0], Status::Done);
    expectNear(y.download()[0], D::variable(0, 0) / 2, 1e-9);
}

}  // namespace
