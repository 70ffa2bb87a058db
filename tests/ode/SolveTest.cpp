// Every expected value is a closed form.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::in;
using eagle::Status;
using eagle::ode::Options;
using support::throwsSaying;
using Orbit = aether::Vec<double, 4>;

BACKEND_SUITE(Solve);

template <class System, class State, class... Columns>
auto solve(const System& system, const Options& options, const Array<State>& y, const Columns&... columns) {
    return eagle::ode::solve(y.device(), eagle::ode::Fehlberg78{}, system, options, y, columns...);
}

/// One system for many cases, to compile the solver once for them all.
struct Equation {
    enum Kind : std::uint8_t { Decay, Square, Drain, Steady, Wave, Shaken, Switched, Pole } kind;

    EAGLE_HD void operator()(const auto& t, const auto& y, auto& dydt) const {
        if (kind == Decay) dydt = -y;
        if (kind == Square) dydt = y * y;
        if (kind == Drain) dydt = -eagle::sqrt(y);
        if (kind == Steady) dydt = -2 * std::numbers::pi / 35;
        if (kind == Wave) dydt = eagle::cos(t);
        if (kind == Shaken) dydt = eagle::cos(100 * t) - y / 1000;
        if (kind == Switched) dydt = (t < 1) - y / 10;
        if (kind == Pole) dydt = 1 / ((1 - t) * (1 - t)) + y / 1000;
    }
};

struct End {
    double y;
    double time;
    Status status;
    std::uint32_t steps;
};

End solveOne(const eagle::Device& device, Equation::Kind kind, double start, const Options& options) {
    const Array<double> y(device, {start});
    const auto solution = solve(Equation{kind}, options, y);
    return {y.download()[0], solution.time.download()[0], solution.status.download()[0], solution.steps.download()[0]};
}

struct Gravity {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        const auto pull = -eagle::pow(eagle::rsqrt(y[0] * y[0] + y[1] * y[1]), 3);
        dydt = {y[2], y[3], pull * y[0], pull * y[1]};
    }
};

std::vector<Orbit> atPeriapsis(const std::vector<double>& eccentricities) {
    std::vector<Orbit> orbits(eccentricities.size());
    std::transform(eccentricities.begin(), eccentricities.end(), orbits.begin(),
                   [](double e) { return Orbit{1 - e, 0, 0, std::sqrt((1 + e) / (1 - e))}; });
    return orbits;
}

TEST_P(Solve, ErrorsFollowTheToleranceAndStepsTheOrder) {
    const auto eccentricities = support::uniform(200, 0, 0.8, 1);
    std::vector<double> steps;
    for (const double tolerance : {1e-8, 1e-12}) {
        const Array<Orbit> y(device, atPeriapsis(eccentricities));
        const auto counts = solve(Gravity{}, {.to = 3 * std::numbers::pi, .relTol = tolerance, .absTol = tolerance}, y)
                                .steps.download();
        const auto end = y.download();
        for (std::size_t i = 0; i < end.size(); ++i) {
            ASSERT_LT(std::hypot(end[i][0] + 1 + eccentricities[i], end[i][1]), 300 * tolerance);  // at apoapsis
        }
        steps.push_back(std::accumulate(counts.begin(), counts.end(), 0.0));
    }
    EXPECT_NEAR(steps[1] / steps[0], std::pow(1e4, 1.0 / 8), 1);
}

TEST_P(Solve, E1BadSamplesGetAStatusAndTheRestKeepTheirBits) {
    std::vector<double> start = support::uniform(1000, -1, 0.4, 1);
    const Options options{.to = 2, .relTol = 1e-10, .absTol = 1e-10};
    const Array<double> clean(device, start);
    solve(Equation{Equation::Square}, options, clean);

    start[17] = NAN;
    start[500] = 1;  // y = 1 / (1 - t)
    const Array<double> y(device, start);
    const auto solution = solve(Equation{Equation::Square}, options, y);
    std::vector status(1000, Status::Done);
    status[17] = Status::NonFinite;
    status[500] = Status::StepTooSmall;
    EXPECT_EQ(solution.status.download(), status);
    EXPECT_EQ(solution.steps.download()[17], 1);
    EXPECT_NEAR(solution.time.download()[500], 1, 1e-8);

    auto got = y.download();
    const auto expected = clean.download();
    EXPECT_NEAR(got[0], start[0] / (1 - 2 * start[0]), 1e-8);
    got[17] = expected[17];
    got[500] = expected[500];
    EXPECT_EQ(got, expected);
}

TEST_P(Solve, E2ATrialOutsideTheSlopesDomainIsRejected) {
    const End end =
        solveOne(device, Equation::Drain, 1, {.to = 1.99, .relTol = 1e-10, .absTol = 1e-14, .firstStep = 1.99});
    EXPECT_EQ(end.status, Status::Done);
    EXPECT_NEAR(end.y, 0.005 * 0.005, 1e-11);  // y = (1 - t / 2)²

    const End beyond = solveOne(device, Equation::Drain, 1, {.to = 3, .maxSteps = 5000});
    EXPECT_GE(beyond.y, 0);
    EXPECT_LT(beyond.y, 1e-8);
}

TEST_P(Solve, E3TimeMayRunBackwardsOrNotAtAll) {
    const End back = solveOne(device, Equation::Steady, 0, {.from = 0, .to = -23.8});
    EXPECT_EQ(back.status, Status::Done);
    EXPECT_EQ(back.time, -23.8);
    EXPECT_NEAR(back.y, 23.8 * 2 * std::numbers::pi / 35, 1e-13);

    for (const double moment : {0.0, 5.0}) {
        const End still = solveOne(device, Equation::Decay, 0.3, {.from = moment, .to = moment});
        EXPECT_EQ(still.status, Status::Done);
        EXPECT_EQ(still.time, moment);
        EXPECT_EQ(still.y, 0.3);
    }
}

TEST_P(Solve, E4AnImpossibleToleranceGivesAStatusSoon) {
    for (const double relTol : {1e-30, 0.0}) {
        const End end = solveOne(device, Equation::Decay, 1, {.to = 1, .relTol = relTol, .absTol = 1e-30});
        EXPECT_EQ(end.status, Status::StepTooSmall);
        EXPECT_EQ(end.steps, 1);
        EXPECT_EQ(end.y, 1);
    }
}

TEST_P(Solve, E5AFirstStepBeyondTheSpanStillMeetsTheTolerance) {
    const End end = solveOne(device, Equation::Decay, 1, {.to = 5, .relTol = 1e-12, .absTol = 0, .firstStep = 1e6});
    EXPECT_EQ(end.time, 5);
    EXPECT_NEAR(end.y / std::exp(-5), 1, 1e-11);
}

TEST_P(Solve, E6ASampleIsTheSameAloneInABatchAndShuffled) {
    auto start = atPeriapsis(support::uniform(device.isCuda() ? 100'000 : 500, 0, 0.9, 1));
    const auto run = [&](const std::vector<Orbit>& orbits) {
        const Array<Orbit> y(device, orbits);
        const auto steps = solve(Gravity{}, {.to = 7, .relTol = 1e-9}, y).steps.download();
        return std::pair{y.download(), steps};
    };
    auto batch = run(start);
    for (const std::size_t i : {0, 3, 499}) {
        EXPECT_EQ(run({start[i]}), std::pair(std::vector{batch.first[i]}, std::vector{batch.second[i]}));
    }
    const auto shuffle = [](auto& values) { std::shuffle(values.begin(), values.end(), std::mt19937(2)); };
    shuffle(start);
    shuffle(batch.first);
    shuffle(batch.second);
    EXPECT_EQ(run(start), batch);
}

TEST_P(Solve, ASlopeOfTimeAloneIsStillControlled) {
    const End end = solveOne(device, Equation::Wave, 0, {.to = 100, .relTol = 1e-10, .absTol = 1e-10});
    EXPECT_NEAR(end.y, std::sin(100), 1e-9);
}

TEST_P(Solve, ASlopeThatTimeMostlyDrivesIsStillControlled) {
    const auto until = [&](Equation::Kind kind, double to) {
        return solveOne(device, kind, 0, {.to = to, .relTol = 1e-10, .absTol = 1e-10});
    };
    const double shaken = (100 * std::sin(1000) + 1e-3 * (std::cos(1000) - std::exp(-0.01))) / (1e4 + 1e-6);
    EXPECT_NEAR(until(Equation::Shaken, 10).y, shaken, 1e-9);
    EXPECT_NEAR(until(Equation::Switched, 3).y, 10 * (1 - std::exp(-0.1)) * std::exp(-0.2), 5e-8);
    EXPECT_EQ(until(Equation::Pole, 2).status, Status::StepTooSmall);
}

TEST_P(Solve, WorksAtAnyScaleOfStateAndTime) {
    for (const double scale : {1e-250, 1e250}) {
        const End end =
            solveOne(device, Equation::Decay, scale, {.from = 1e9, .to = 1e9 + 3, .relTol = 1e-11, .absTol = 0});
        EXPECT_NEAR(end.y / scale / std::exp(-3), 1, 1e-10);
    }
    EXPECT_EQ(solveOne(device, Equation::Decay, 0, {.to = 1, .absTol = 0}).status, Status::Done);
}

TEST_P(Solve, AStepLimitOrACancellationLeavesAStateThatMatchesItsTime) {
    const End limited = solveOne(device, Equation::Decay, 1, {.to = 100, .relTol = 1e-12, .absTol = 0, .maxSteps = 9});
    EXPECT_EQ(limited.status, Status::StepLimit);
    EXPECT_EQ(limited.steps, 9);
    EXPECT_GT(limited.time, 0);
    EXPECT_NEAR(limited.y, std::exp(-limited.time), 1e-11);

    const eagle::Progress progress;
    progress.cancel();
    const End cancelled = solveOne(device, Equation::Decay, 1, {.from = 4, .to = 5, .progress = progress});
    EXPECT_EQ(cancelled.status, Status::Cancelled);
    EXPECT_EQ(cancelled.time, 4);
}

TEST_P(Solve, SolvesInFloat) {
    const Array<float> y(device, {1.0F, 2.0F});
    const auto solution = solve(Equation{Equation::Decay}, {.to = 2}, y);
    EXPECT_EQ(solution.time.download(), std::vector(2, 2.0F));
    EXPECT_NEAR(y.download()[1], 2 * std::exp(-2), 2e-6);
    EXPECT_TRUE(throwsSaying({"float cannot tell apart"}, [&] { solve(Equation{}, {.from = 1e9, .to = 1e9 + 1}, y); }));
}

struct Grow {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& rate) const { dydt = rate * y; }
};

struct Above {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto& /*rate*/) const {
        return eagle::select(y > 10, eagle::userStatus(1), Status::Running);
    }
};

struct Below {
    EAGLE_HD Status operator()(double /*t*/, double y, double /*rate*/) const {
        if (y < 0.1) return Status::Stopped;
        return Status::Running;
    }
};

TEST_P(Solve, StopRulesEndASampleAfterAnAcceptedStep) {
    const std::vector rates{1.0, 0.1, -1.0};
    const auto expectEnds = [&](const auto& system, const std::vector<Status>& status) {
        const Array<double> y(device, {1.0, 1.0, 1.0});
        // The first trials are rejected, and would have set off the rules.
        const auto solution = solve(system, {.to = 20, .relTol = 1e-12, .absTol = 0, .firstStep = 20}, y,
                                    in(Array<double>(device, rates)));
        EXPECT_EQ(solution.status.download(), status);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            const double time = solution.time.download()[i];
            EXPECT_NEAR(y.download()[i] / std::exp(rates[i] * time), 1, 1e-10);
            EXPECT_TRUE(status[i] == Status::Done ? time == 20 : time > std::log(10) && time < std::log(10) + 0.5);
        }
    };
    const auto capped = eagle::ode::withStop(Grow{}, Above{});
    expectEnds(capped, {eagle::userStatus(1), Status::Done, Status::Done});
    expectEnds(eagle::ode::withStop(capped, Below{}), {eagle::userStatus(1), Status::Done, Status::Stopped});
}

TEST_P(Solve, RefusesNonsenseByNameBeforeChangingAnything) {
    const Array<double> y(device, {1.0, 2.0});
    const auto refuses = [&](std::string_view phrase, const Options& options) {
        return throwsSaying({"ode::solve", phrase}, [&] { solve(Equation{}, options, y); });
    };
    EXPECT_TRUE(refuses("to is nan", {}));
    EXPECT_TRUE(refuses("from is inf", {.from = INFINITY, .to = 1}));
    EXPECT_TRUE(refuses("relTol is -1", {.to = 1, .relTol = -1}));
    EXPECT_TRUE(refuses("absTol is nan", {.to = 1, .absTol = NAN}));
    EXPECT_TRUE(refuses("both 0", {.to = 1, .relTol = 0, .absTol = 0}));
    EXPECT_TRUE(refuses("firstStep is -1", {.to = 1, .firstStep = -1}));
    EXPECT_TRUE(refuses("maxSteps is 0", {.to = 1, .maxSteps = 0}));
    EXPECT_TRUE(throwsSaying({"ode::solve", "column 2 has 3 samples, but column 1 has 2"}, [&] {
        solve(eagle::ode::withStop(Grow{}, Above{}), {.to = 1}, y, in(Array<double>(device, 3)));
    }));
    EXPECT_EQ(y.download(), (std::vector{1.0, 2.0}));
    EXPECT_EQ(solve(Equation{}, {.to = 1}, Array<double>(device, 0)).time.size(), 0);
}

}  // namespace
