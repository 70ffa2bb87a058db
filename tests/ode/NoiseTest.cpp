// Systems with noise, against the moments of their exact solutions.
#include <numbers>

#include "ode/Ball.h"

namespace {

using namespace odetest;
using aether::Vec;
using ode::Crossing;
using support::throwsSaying;

BACKEND_SUITE(Noise);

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

TEST_P(Noise, EulerMaruyamaHasStrongOrderOneHalfAndWeakOrderOne) {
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

TEST_P(Noise, ARandomPathIsSavedWithItsFullVariance) {
    const auto split = paths(device, 20'000, {.to = 1, .step = 1, .saveAt = {0.5}});
    EXPECT_NEAR(mean(split, [](const auto& end) { return end.saved[0][1] * end.saved[0][1]; }), 0.5, 0.025);
    EXPECT_NEAR(mean(split, [](const auto& end) { return end.saved[0][1] * end.y[1]; }), 0.5, 0.025);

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

TEST_P(Noise, ARandomPathBelongsToItsSample) {
    const auto many = paths(device, 50, {.to = 1, .step = 0.1, .saveAt = {0.3, 1.0 / 3, 0.35, 0.7}});
    const auto few = paths(device, 3, {.to = 1, .step = 0.1});
    for (std::size_t i = 0; i < few.size(); ++i) EXPECT_EQ(few[i].y, many[i].y);
    EXPECT_LT(norm(paths(device, 1, {.to = 0.7, .step = 0.1})[0].y - many[0].saved[3]), 1e-13);

    const ode::EulerMaruyama method(Volatility{}, eagle::Random(device, 3, /*seed=*/1));
    EXPECT_TRUE(throwsSaying({"the Random has 3 streams, but y has 2"}, [&] {
        return ode::solve(device, method, Drift{}, Options{.to = 1, .step = 0.1}, Array<Path>(device, 2));
    }));
}

struct Alarm {
    double first;
    double period;

    EAGLE_HD auto operator()(const auto& t, const auto& /*y*/) const {
        return eagle::sin(std::numbers::pi * (t - first) / period);
    }
};

/// It scales the Wiener process.
struct Scale {
    double factor = 1;
    Status status = Status::Running;

    EAGLE_HD Status operator()(const auto& /*t*/, auto& y) const {
        y[1] *= factor;
        return status;
    }
};

TEST_P(Noise, AnEventInsideAStepChangesNeitherThePathNorItsVariance) {
    constexpr std::size_t n = 4000;
    const auto interrupted = [&](Alarm alarm, Scale scale, const Options& options) {
        const Array<Path> y(device, std::vector(n, Path{1, 0}));
        const ode::EulerMaruyama method(Volatility{}, eagle::Random(device, n, /*seed=*/1));
        const auto system = ode::withEvent(Drift{}, alarm, Crossing::Either, scale);
        return download(y, ode::solve(device, method, system, options, y), options.saveAt.size());
    };
    const auto variance = [](const auto& ends) {
        return mean(ends, [](const auto& end) { return end.y[1] * end.y[1]; });
    };

    // These fall inside steps, two in some, and on the grid.
    const Options options{.to = 1, .step = 0.5, .saveAt = {0.05, 0.2, 0.8}};
    const auto alone = paths(device, n, options);
    const auto often = interrupted({0.1, 0.2}, {}, options);
    for (std::size_t i = 0; i < n; ++i) {
        EXPECT_EQ(often[i].status, Status::Done);
        EXPECT_LT(norm(often[i].y - alone[i].y), 1e-12);
    }
    for (std::size_t k = 0; k < 3; ++k) {
        const double saved = mean(often, [&](const auto& end) { return end.saved[k][1] * end.saved[k][1]; });
        EXPECT_NEAR(saved / options.saveAt[k], 1, 0.08);
    }

    const Options oneStep{.to = 1, .step = 1};
    EXPECT_NEAR(variance(interrupted({0.3, 9}, {1, Status::Stopped}, oneStep)), 0.3, 0.025);
    EXPECT_NEAR(variance(interrupted({0.3, 9}, {0}, oneStep)), 0.7, 0.055);
    const auto doubled = interrupted({0.3, 9}, {2}, oneStep);
    EXPECT_NEAR(variance(doubled), 4 * 0.3 + 0.7, 0.15);
    EXPECT_EQ(interrupted({0.3, 9}, {2}, {.to = 1, .step = 1, .saveAt = {0.1, 0.6}})[7].y, doubled[7].y);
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

TEST_P(Noise, ARandomWalkGoesOnOnlyIfItIsMovedOffTheSurface) {
    const auto statuses = [&](Lift lift) {
        return walk({device, std::vector(300, Vec<float, 2>{0.2F, 0})}, 0.01, lift).status.download();
    };
    std::vector expected = statuses({0, true});
    EXPECT_GT(std::ranges::count(expected, Status::Stopped), 200);
    std::replace(expected.begin(), expected.end(), Status::Stopped, Status::StepTooSmall);
    EXPECT_EQ(statuses({0}), expected);
    EXPECT_EQ(statuses({0.5F}), std::vector(300, Status::Done));
}

TEST_P(Noise, ARandomWalkInFloatMeetsABarrier) {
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
