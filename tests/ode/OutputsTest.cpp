// Logs, schedules, output times of each sample's own, and observers, against closed forms.
#include <eagle/graph/GraphPipeline.h>
#include <eagle/ode/WithObserver.h>
#include <eagle/ode/WithSchedule.h>

#include <numbers>

#include "ode/Ball.h"

namespace {

using namespace odetest;
using aether::Vec;
using std::numbers::pi;
using support::throwsSaying;
using Pair = Vec<double, 2>;
using Offsets = std::vector<std::uint64_t>;

constexpr double none = std::numeric_limits<double>::quiet_NaN();

BACKEND_SUITE(Outputs);

struct Spring {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& omega) const {
        dydt = {y[1], -omega * omega * y[0]};
    }
};

struct Springs {
    Springs(const eagle::Device& device, const std::vector<double>& omegas)
        : y(device, std::vector(omegas.size(), Pair{1, 0})), omega(device, omegas) {}

    template <class System>
    auto solve(const eagle::Target& target, const System& system, const Options& options) const {
        return ode::solve(target, ode::Tsitouras54{}, system, options, y, eagle::in(omega));
    }

    Array<Pair> y;
    Array<double> omega;
};

auto crossings() { return ode::withLog(Spring{}, Height{}, ode::Crossing::Either); }

void expectCrossings(const ode::HostEventLog<Pair>& log, const std::vector<double>& omegas, double end) {
    for (std::size_t i = 0; i < omegas.size(); ++i) {
        ASSERT_EQ(log.offsets[i + 1] - log.offsets[i], std::lround(end * omegas[i] / pi)) << i;
        for (std::size_t row = log.offsets[i], k = 0; row < log.offsets[i + 1]; ++row, ++k) {
            ASSERT_NEAR(log.times[row], (static_cast<double>(k) + 0.5) * pi / omegas[i], 1e-4);
            ASSERT_NEAR(log.states[row][1], k % 2 == 0 ? -omegas[i] : omegas[i], 1e-3 * omegas[i]);
        }
    }
}

TEST_P(Outputs, ALogHasEveryRootAndChangesNoStep) {
    const std::vector<double> omegas{0.1, 1, 30, 7, 2};
    const Springs logged(device, omegas);
    const Springs plain(device, omegas);
    const auto solution = logged.solve(device, crossings(), {.to = 10});
    expectCrossings(solution.logs.at(0).download(), omegas, 10);
    EXPECT_EQ(solution.steps.download(), plain.solve(device, Spring{}, {.to = 10}).steps.download());
    EXPECT_TRUE(support::sameBits(logged.y.download()[2], plain.y.download()[2]));
}

struct Still {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, auto& dydt) const { dydt = 1; }
};

struct Hum {
    EAGLE_HD auto operator()(const auto& t, const auto& /*y*/) const { return eagle::cos(1000 * pi * t); }
};

TEST_P(Outputs, ALogFindsItsOwnRoomAndTheSolveStartsOnlyOnce) {
    const auto system = ode::withLog(Still{}, Hum{}, ode::Crossing::Either);
    const Array<double> y(device, 3);
    const auto log = ode::solve(device, ode::Tsitouras54{}, system, {.to = 7}, y).logs[0].download();
    EXPECT_EQ(log.offsets, (Offsets{0, 7000, 14'000, 21'000}));
    EXPECT_NEAR(log.times.back(), 6.9995, 1e-12);
    EXPECT_NEAR(y.download()[2], 7, 1e-12);
}

TEST_P(Outputs, ARecordedLogStartsAfreshAndSaysHowMuchRoomItLacks) {
    const Springs springs(device, {1, 2});
    const eagle::GraphPipeline pipeline(device);
    const auto solution = springs.solve(pipeline, crossings(), {.to = 10, .logRoom = 9});
    for (int replay = 0; replay < 2; ++replay) {
        springs.y.upload({{1, 0}, {1, 0}});
        pipeline.launch();
        expectCrossings(solution.logs[0].download(), {1, 2}, 10);
    }
    springs.y.upload({{1, 0}, {1, 0}});
    springs.omega.upload({2, 2});
    EXPECT_TRUE(throwsSaying({"12 rows", "logRoom"}, [&] {
        pipeline.launch();
        device.synchronize();
    }));
}

TEST_P(Outputs, ACountEndsASampleAndATieIsLoggedOnce) {
    // The quiet event has the same surface as the bounce.
    const auto system = ode::withLog(ode::logged(ode::stoppingAt(3, ball())), Height{}, ode::Crossing::Falling);
    const Array<Vec<double, 3>> y(device, {{1, 0, 0}, {4, 0, 0}});
    const eagle::Scalar<double> gravity(device, 2);
    const eagle::Scalar<double> e(device, 0.5);
    const auto solution = ode::solve(device, ode::Tsitouras54{}, system, {.to = 4.5}, y, gravity, e);
    EXPECT_EQ(solution.status.download(), (std::vector{Status::Stopped, Status::Done}));
    const auto bounces = solution.logs[0].download();
    ASSERT_EQ(bounces.offsets, (Offsets{0, 3, 5}));
    for (int k = 0; const double time : {1.0, 2.0, 2.5, 2.0, 4.0}) EXPECT_NEAR(bounces.times[k++], time, 1e-9);
    EXPECT_NEAR(bounces.states[1][1], -1, 1e-9);
    EXPECT_NEAR(y.download()[0][1], 0.25, 1e-9);
    EXPECT_EQ(solution.logs[1].download().offsets, (Offsets{0, 2, 4}));  // an inner event that stops comes first
}

struct Decay {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto&... /*columns*/) const {
        dydt = -y / 8;
    }
};

struct Times {
    EAGLE_HD auto operator()(const auto& times, const auto& /*amounts*/) const { return times; }
};

struct Dose {
    EAGLE_HD void operator()(const auto& /*t*/, auto& y, const auto& j, const auto& /*times*/,
                             const auto& amounts) const {
        y += amounts.at(j);
    }
};

struct Dated {
    EAGLE_HD void operator()(const auto& t, const auto& y, auto& seen, const auto&... /*columns*/) const {
        seen = {2 * y, y};
        seen[1] = eagle::convert<aether::detail::Element<std::remove_cvref_t<decltype(y)>>>(t);
    }
};

/// Lists of times in any order, with repeats, gaps, and some beyond the span. Each is a multiple of a half.
std::vector<double> randomTimes(std::size_t count, unsigned seed) {
    std::vector<double> times = support::uniform(count, -2, 14, seed);
    for (double& time : times) time = time > 12 ? none : std::round(2 * time) / 2;
    return times;
}

template <class Real, class Method>
void checkDoses(const eagle::Device& device, Method method, Options options, double tolerance) {
    constexpr std::size_t n = 41;
    constexpr std::size_t doses = 6;
    constexpr std::size_t outputs = 5;
    std::vector<double> times = randomTimes(n * doses, 1);
    const std::vector<double> asked = randomTimes(n * outputs, 2);
    for (std::size_t j = 0; j < doses; ++j) times[j * n] = 2.0 * static_cast<double>(j);  // one list is in order
    const std::vector<Real> amounts = support::uniform<Real>(n * doses, 1, 2, 3);
    const auto system =
        ode::withObserver<Vec<Real, 2>>(ode::logged(ode::withSchedule(Decay{}, Times{}, Dose{})), Dated{});
    options.saveEachAt = eagle::row(Array<double>(device, asked), outputs);
    for (const double way : {1, -1}) {
        const double from = way > 0 ? 0 : 10;
        const auto exact = [&](std::size_t i, double t) {
            double y = 0;
            for (std::size_t j = i; j < times.size(); j += n) {
                if (way * times[j] >= way * from && way * times[j] < way * t)
                    y += amounts[j] * std::exp((times[j] - t) / 8);
            }
            return y;
        };
        options.from = from;
        options.to = 10 - from;
        const Array<Real> y(device, n);
        const auto solution =
            ode::solve(device, method, system, options, y, eagle::row(eagle::in(Array<double>(device, times)), doses),
                       eagle::row(eagle::in(Array<Real>(device, amounts)), doses));
        EXPECT_EQ(solution.status.download(), std::vector(n, Status::Done));
        const auto ends = y.download();
        std::vector<std::uint32_t> counts(n);
        for (std::size_t k = 0; k < outputs; ++k) {
            const auto saved = solution.saved(k).download();
            for (std::size_t i = 0; i < n; ++i) {
                const double t = asked[k * n + i];
                ASSERT_NEAR(ends[i], exact(i, 10 - from), tolerance) << i;
                ASSERT_EQ(std::isnan(saved[i][0]), std::isnan(t) || t < 0 || t > 10) << i;
                if (std::isnan(saved[i][0])) continue;
                ++counts[i];
                ASSERT_NEAR(saved[i][0], 2 * exact(i, t), tolerance) << i << " at " << t;
                ASSERT_EQ(saved[i][1], t);
            }
        }
        EXPECT_EQ(solution.savedCount.download(), counts);
        const auto log = solution.logs[0].download();
        EXPECT_EQ(std::vector(log.times.begin(), log.times.begin() + static_cast<int>(log.offsets[1])),
                  (way > 0 ? std::vector{0.0, 2.0, 4.0, 6.0, 8.0} : std::vector{10.0, 8.0, 6.0, 4.0, 2.0}));
    }
}

TEST_P(Outputs, EachSampleHasItsOwnDosesAndOutputTimes) {
    checkDoses<double>(device, ode::Tsitouras54{}, {.relTol = 1e-10}, 1e-7);
    checkDoses<float>(device, ode::RungeKutta4{}, {.step = 0.3}, 1e-4);
}

struct Scale {
    EAGLE_HD void operator()(const auto& /*t*/, auto& y, const auto& j, const auto& factor) const {
        y = y * factor + eagle::convert<double>(j);
    }
};

TEST_P(Outputs, EqualTimesActInTheirOrderAndCarryDerivatives) {
    using Number = eagle::Dual<double, 1>;
    const Array<Number> y(device, {Number(1)});
    const Array<Number> factor(device, {Number::variable(3, 0)});
    const auto system = ode::withSchedule(Decay{}, Vec{8.0, 0.0, 0.0}, Scale{});
    const auto solution =
        ode::solve(device, ode::Rosenbrock43{}, system, {.to = 8, .relTol = 1e-9}, y, eagle::in(factor));
    EXPECT_EQ(solution.status.download()[0], Status::Done);
    EXPECT_NEAR(y.download()[0].value(), ((3 + 1) * 3 + 2) / std::numbers::e, 1e-6);
    EXPECT_NEAR(y.download()[0].derivative(0), (2 * 3 + 1) / std::numbers::e, 1e-6);
}

TEST_P(Outputs, OwnTimesMustFitTheSamples) {
    const Springs springs(device, {1, 2});
    const Array<double> times(device, 6);
    EXPECT_TRUE(throwsSaying({"saveEachAt has 6 times", "2 samples with 2 each"},
                             [&] { springs.solve(device, Spring{}, {.to = 1, .saveEachAt = eagle::row(times, 2)}); }));
    EXPECT_TRUE(throwsSaying({"both"}, [&] {
        springs.solve(device, Spring{}, {.to = 1, .saveAt = {1}, .saveEachAt = eagle::row(times, 3)});
    }));
}

}  // namespace
