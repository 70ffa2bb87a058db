// Events, for each method. Every expected value is a closed form.
#include <eagle/filtering/Scanner.h>
#include <eagle/graph/ControlFlow.h>
#include <eagle/graph/GraphPipeline.h>

#include <numbers>

#include "ode/Methods.h"

namespace {

using namespace odetest;
using ode::Crossing;
using std::numbers::pi;

BACKEND_SUITE(Events);

/// Position, velocity, and two components in which the actions count events and sum their times.
using State = aether::Vec<double, 4>;
constexpr double g = 9.81;

/// Each of these three serves many cases, to compile each method once for them all.
struct Motion {
    double gravity = 0;
    double stiffness = 0;

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        dydt[0] = y[1];
        dydt[1] = -gravity - stiffness * y[0];
    }
};

struct Surface {
    enum Kind : std::uint8_t { Level, Clock, Ticks, Cubic, Root, Table } kind = Level;
    double at = INFINITY;

    EAGLE_HD auto operator()(const auto& t, const auto& y) const {
        auto height = y[0] - at;
        if (kind == Clock) height = t - at;
        if (kind == Ticks) height = eagle::sin(at * t);
        if (kind == Cubic) height = (y[0] - at) * (y[0] - at - 0.01) * (y[0] - at + 0.01);
        if (kind == Root) height = eagle::sqrt(y[0]) - at;
        if (kind == Table) height = y[0] - at - 0.3 * eagle::sin(t);
        return height;
    }
};

struct Action {
    double speedFactor = 1;
    int stopAfter = 1'000'000;
    double jump = 0;
    double tableSpeed = 0;

    EAGLE_HD auto operator()(const auto& t, auto& y) const {
        const auto table = tableSpeed * eagle::cos(t);
        y = {y[0] + jump, table + (y[1] - table) * speedFactor, y[2] + 1, y[3] + t};
        return eagle::select(y[2] >= stopAfter, Status::Stopped, Status::Running);
    }
};

struct Event {
    Surface surface;
    Crossing crossing = Crossing::Either;
    Action action = {};
};

auto systemOf(const Motion& motion, const Event& inner, const Event& outer = {}) {
    return ode::withEvent(ode::withEvent(motion, inner.surface, inner.crossing, inner.action), outer.surface,
                          outer.crossing, outer.action);
}

using System = decltype(systemOf({}, {}));
using Method = Solver<System, State>;
constexpr auto methods = allMethods<System, State>();

Event level(double at, Crossing crossing, const Action& action = {}) {
    return {{Surface::Level, at}, crossing, action};
}

/// Calls `check(run)` for each method, where `run(system, options, start)` solves one sample to about ten digits.
template <class Check> void forMethods(const eagle::Device& device, Check check) {
    for (const Method& method : methods) {
        SCOPED_TRACE(method.name);
        check([&](const System& system, const Options& options, const State& start) {
            return method.each(device, system, method.accurate(options), {start})[0];
        });
    }
}

std::vector<State> drops(std::size_t n) {
    std::vector<State> start;
    for (const double height : support::uniform(n, 0.001, 2, 1)) start.push_back({height, 0});
    return start;
}

TEST_P(Events, E7ABallBouncesOnTime) {
    forMethods(device, [](auto run) {
        int count = 0;
        for (const double impact : {0.451523640985731, 1.173961466562900, 1.751911727024635}) {
            const auto end = run(systemOf({g}, level(0, Crossing::Falling, {-0.8, ++count})), {.to = 10}, {1, 0});
            EXPECT_EQ(end.status, Status::Stopped);
            EXPECT_NEAR(end.time, impact, 1e-12);
            EXPECT_GE(end.y[0], 0);
        }
    });
}

TEST_P(Events, E7APileUpEndsWithAStatusAndNeverBelowTheFloor) {
    Options options{.to = 1000};
    for (int k = 0; k < 500; ++k) options.saveAt.push_back(k * 0.01);
    forMethods(device, [&](auto run) {
        for (const double floor : {0.0, 1.0}) {
            for (const double e : {0.0, 0.01, 0.8, 0.97}) {
                SCOPED_TRACE(testing::Message() << "floor " << floor << ", restitution " << e);
                const Crossing crossing = e == 0.8 ? Crossing::Either : Crossing::Falling;
                const auto end = run(systemOf({g}, level(floor, crossing, {-e})), options, {floor + 1, 0});
                EXPECT_EQ(end.status, Status::StepTooSmall);
                EXPECT_NEAR(end.time, std::sqrt(2 / g) * (1 + e) / (1 - e), floor == 0 ? 1e-9 : 1e-5);
                EXPECT_GE(end.y[0], floor);
                for (const State& saved : end.saved) EXPECT_FALSE(saved[0] < floor);
            }
        }
    });
}

TEST_P(Events, E7NoBallSlipsThroughASurfaceThatMoves) {
    for (const Method& method : methods) {
        for (const double e : {0.0, 0.1, 0.7}) {
            const Event table{{Surface::Table, 100}, Crossing::Falling, {.speedFactor = -e, .tableSpeed = 0.3}};
            std::vector<State> start = drops(16);
            for (State& state : start) state[0] += 100;
            for (const auto& end : method.each(device, systemOf({g}, table), method.accurate({.to = 50}), start)) {
                EXPECT_EQ(end.status, Status::StepTooSmall) << method.name << ' ' << e;
                EXPECT_NEAR(end.y[0], 100 + 0.3 * std::sin(end.time), 1e-10);
            }
        }
    }
}

TEST_P(Events, E8RootsThatShareAStepAreEachFoundOnce) {
    forMethods(device, [](auto run) {
        // A throw that clears a level by a hair, for 0.9 ms.
        const auto grazing = run(systemOf({g}, level(g / 2 - 1e-6, Crossing::Either)), {.to = 50}, {0, g});
        EXPECT_EQ(grazing.y[2], 2);
        EXPECT_NEAR(grazing.y[3], 2, 1e-9);
        EXPECT_EQ(run(systemOf({g}, level(g / 2 + 1e-6, Crossing::Either)), {.to = 50}, {0, g}).y[2], 0);

        const auto cubic = run(systemOf({}, {{Surface::Cubic, 7}}), {.to = 20}, {0, 1});
        EXPECT_EQ(cubic.y[2], 3);
        EXPECT_NEAR(cubic.y[3], 21, 1e-9);

        // Nothing in the motion keeps the steps short.
        const auto ticking = run(systemOf({}, {{Surface::Ticks, 20 * pi}, Crossing::Rising}), {.to = 30.05}, {0, 1});
        EXPECT_EQ(ticking.y[2], 301);
        EXPECT_NEAR(ticking.y[3], 300 * 301 / 20.0, 1e-9);
    });
}

TEST_P(Events, E8APeriodicFunctionIsCountedWhateverItsPeriod) {
    // The state does not move, so the steps are far longer than a period.
    for (int k = 0; k < 60; ++k) {
        const double period = 0.50123 + 0.01 * k;
        const Event ticks{{Surface::Ticks, 2 * pi / period}, Crossing::Falling};
        const auto end = methods[0].each(device, systemOf({}, ticks), {.to = 73, .firstStep = 3.65}, {{1, 0}})[0];
        EXPECT_EQ(end.y[2], std::floor(73 / period + 0.5)) << methods[0].name << ", period " << period;
    }
}

TEST_P(Events, E8AStartOnTheSurfaceFiresIfTheSampleLeavesInTheEventsDirection) {
    forMethods(device, [](auto run) {
        for (const double floor : {0.0, 1000.0}) {
            const auto stop = [&](Crossing crossing, double speed, double to = 100) {
                return run(systemOf({g}, level(floor, crossing, {1, 1})), {.to = to}, {floor, speed});
            };
            EXPECT_NEAR(stop(Crossing::Falling, 5).time, 10 / g, 1e-9);
            EXPECT_NEAR(stop(Crossing::Falling, -5, -100).time, -10 / g, 1e-9);
            EXPECT_EQ(stop(Crossing::Rising, -5).status, Status::Done);
            EXPECT_EQ(stop(Crossing::Rising, 0).status, Status::Done);
            for (const auto& end : {stop(Crossing::Rising, 5), stop(Crossing::Either, 5), stop(Crossing::Either, -5),
                                    stop(Crossing::Falling, -5), stop(Crossing::Falling, 0)}) {
                EXPECT_EQ(end.status, Status::Stopped);
                EXPECT_NEAR(end.time, 0, 2e-7);
                EXPECT_NE(end.y[0], floor);
            }
        }
        const auto hop = run(systemOf({g}, level(0, Crossing::Falling, {1, 1})), {.to = 100}, {0, 1e-7});
        EXPECT_NEAR(hop.time / (2e-7 / g), 1, 1e-8);
    });
}

TEST_P(Events, ABallThatStartsOnTheFloorDoesNotFallThrough) {
    forMethods(device, [](auto run) {
        for (const double floor : {0.0, 1.0}) {
            const System ball = systemOf({g}, level(floor, Crossing::Falling, {-0.8}));
            const auto thrown = run(ball, {.from = floor, .to = floor + 0.5}, {floor, -5});
            EXPECT_EQ(thrown.y[2], 1);
            EXPECT_NEAR(thrown.y[0], floor + 4 * 0.5 - g / 8, 1e-10);
            const auto resting = run(ball, {.to = 0.5}, {floor, 0});
            EXPECT_EQ(resting.status, Status::StepTooSmall);
            EXPECT_GE(resting.y[0], floor);

            const auto slowed = run(systemOf({}, level(floor, Crossing::Falling, {0.5})), {.to = 2}, {floor, -1});
            EXPECT_EQ(slowed.y[2], 1);
            EXPECT_NEAR(slowed.y[0], floor - 1, 1e-10);
        }
    });
}

TEST_P(Events, AnActionThatPutsASampleOnAnotherSurfaceDoesNotLetItThrough) {
    forMethods(device, [](auto run) {
        const auto falls =
            run(systemOf({}, level(0, Crossing::Falling, {.jump = 4}), level(4, Crossing::Falling, {1, 2})), {.to = 2},
                {0, -1});
        EXPECT_EQ(falls.status, Status::Stopped);
        EXPECT_NEAR(falls.time, 0, 1e-12);
    });
}

TEST_P(Events, NoEventDependsOnTheFarEnd) {
    forMethods(device, [](auto run) {
        for (const double start : {0.0, 10.0}) {
            const System fall = systemOf({g}, level(start - 10, Crossing::Either, {1, 1}));
            const auto first = run(fall, {.to = 1e4, .saveAt = {1}}, {start, 0});
            EXPECT_NEAR(first.time, std::sqrt(20 / g), 1e-12);
            for (const double to : {1e9, 1e30, 1e300, HUGE_VAL}) {
                EXPECT_TRUE(run(fall, {.to = to, .saveAt = {1}}, {start, 0}) == first) << to;
            }
            EXPECT_NEAR(run(fall, {.to = -HUGE_VAL}, {start, 0}).time, -first.time, 1e-12);
        }
    });
    const auto quick =
        methods[0].each(device, systemOf({2e30}, level(-1, Crossing::Either, {1, 1})), {.to = 1e30}, {{}});
    EXPECT_NEAR(quick[0].time / 1e-15, 1, 1e-9);

    const auto endless = methods[0].each(device, systemOf({}, level(-1, Crossing::Either)),
                                         {.to = HUGE_VAL, .largestStep = HUGE_VAL}, {{0, 1}});
    EXPECT_EQ(endless[0].status, Status::NonFinite);

    const Options unbounded{.to = HUGE_VAL, .largestStep = HUGE_VAL};
    const auto lost = methods[0].each(device, systemOf({g}, level(0, Crossing::Either, {1, 0})), unbounded, {{-10, 0}});
    EXPECT_EQ(lost[0].status, Status::NonFinite);
    EXPECT_TRUE(std::isfinite(lost[0].y[0]));
}

TEST_P(Events, E8AFilterFollowsTheDirectionOfTheSolve) {
    forMethods(device, [](auto run) {
        for (const double way : {1.0, -1.0}) {
            const auto roots = [&](Crossing crossing) {
                const auto end =
                    run(systemOf({0, 1}, level(0, crossing)), {.to = way * 10, .saveAt = {way * 3, way * 7}}, {0, way});
                EXPECT_NEAR(end.saved[1][0], std::sin(7), 2e-9);
                return std::pair(end.y[2], std::round(end.y[3] / (way * pi) * 1e8) / 1e8);
            };
            EXPECT_EQ(roots(Crossing::Rising), std::pair(2.0, 2.0));
            EXPECT_EQ(roots(Crossing::Falling), std::pair(2.0, 4.0));
            EXPECT_EQ(roots(Crossing::Either), std::pair(4.0, 6.0));
        }
    });
}

TEST_P(Events, E8TheStepAfterAResetStartsAfresh) {
    forMethods(device, [](auto run) {
        // A spring that is thrown back to 0 at each 1/2 keeps its speed, and so its phase advances by known angles.
        const auto end = run(systemOf({0, 1}, level(0.5, Crossing::Rising, {1, 2, -0.5})), {.to = 10}, {0, 1});
        EXPECT_NEAR(end.time, pi / 6 + std::asin(1 / std::sqrt(3)), 1e-9);
    });
}

TEST_P(Events, AnActionMaySlowASampleThatGoesOnThrough) {
    forMethods(device, [](auto run) {
        const auto end = run(systemOf({}, level(1, Crossing::Either, {1e-6})), {.to = 2}, {0, 1});
        EXPECT_EQ(end.status, Status::Done);
        EXPECT_EQ(end.y[2], 1);
        EXPECT_NEAR(end.y[0], 1 + 1e-6, 1e-12);
    });
}

TEST_P(Events, TheEarliestWinsAndATieFiresBoth) {
    forMethods(device, [](auto run) {
        const Event early = level(3, Crossing::Rising, {1, 1});
        const Event late = level(3.0001, Crossing::Rising, {1, 1});
        EXPECT_NEAR(run(systemOf({}, early, late), {.to = 9}, {0, 1}).time, 3, 1e-12);
        EXPECT_NEAR(run(systemOf({}, late, early), {.to = 9}, {0, 1}).time, 3, 1e-12);

        const auto counted =
            run(systemOf({g}, level(0, Crossing::Falling, {-0.8}), level(0, Crossing::Either)), {.to = 2}, {1, 0});
        EXPECT_EQ(counted.y[2], 6);

        const auto between =
            run(systemOf({}, level(1, Crossing::Either, {-1}), level(-1, Crossing::Either, {-1})), {.to = 40}, {0, 1});
        EXPECT_EQ(between.y[2], 20);
        EXPECT_NEAR(between.y[0], 0, 1e-10);
    });
}

TEST_P(Events, ASolveThatGoesOnFromARootDoesNotFindItAgain) {
    forMethods(device, [](auto run) {
        for (const Event& event : {Event{{Surface::Clock, 0.75}}, level(10.75, Crossing::Rising)}) {
            const auto first = run(systemOf({}, event), {.to = 0.75}, {10, 1});
            EXPECT_EQ(first.status, Status::Done);
            EXPECT_EQ(run(systemOf({}, event), {.from = 0.75, .to = 2}, first.y).y[2], 1);
        }

        // These stop where a sample is easily left exactly on the surface: at the end, on a grid, or at a high level.
        const Action stop{1, 0};
        for (const Event& event :
             {Event{{Surface::Clock, 2}, Crossing::Either, stop}, Event{{Surface::Clock, 0.5}, Crossing::Either, stop},
              level(1001, Crossing::Either, stop), level(1001, Crossing::Either, {-1, 0})}) {
            const auto first = run(systemOf({}, event), {.to = event.surface.at == 2 ? 2.0 : 3.0}, {1000, 1});
            EXPECT_EQ(first.status, Status::Stopped);
            const auto next = run(systemOf({}, event), {.from = first.time, .to = 4}, first.y);
            EXPECT_EQ(next.status, Status::Done);
            EXPECT_EQ(next.y[2], 1);
        }

        End<State> end{{0, 1}, 0, {}, 0, 0, 0, 0, {}};
        for (const double root : {1.0, 5.0, 13.0, 17.0}) {
            end = run(systemOf({0, 1}, level(0.5, Crossing::Either, {1, 0})), {.from = end.time, .to = 20}, end.y);
            EXPECT_NEAR(end.time, root * pi / 6, 3e-9);
        }
    });
}

TEST_P(Events, AFunctionThatTurnsNaNEndsTheSampleUnlessItsRootComesFirst) {
    forMethods(device, [](auto run) {
        const auto system = systemOf({}, {{Surface::Root, 0.01}, Crossing::Falling, {1, 1}});
        EXPECT_NEAR(run(system, {.to = 100}, {5, -1}).time, 5 - 1e-4, 1e-10);
        const auto lost = run(systemOf({}, {{Surface::Root, -1}}), {.to = 100}, {5, -1});
        EXPECT_EQ(lost.status, Status::NonFinite);
        EXPECT_NEAR(lost.time, 5, 1e-10);
        EXPECT_EQ(run(systemOf({}, level(1, Crossing::Rising, {NAN})), {.to = 2}, {0, 1}).status, Status::NonFinite);
    });
}

TEST_P(Events, E9OutputsAfterAStopAreNaN) {
    forMethods(device, [](auto run) {
        const auto end = run(systemOf({g}, level(0, Crossing::Falling, {1, 1})),
                             {.to = 2, .saveAt = {0, 0.4515, 0.4516, 2}}, {1, 0});
        EXPECT_EQ(end.savedCount, 2);
        EXPECT_NEAR(end.saved[1][0], 1 - g / 2 * 0.4515 * 0.4515, 1e-12);
        EXPECT_TRUE(std::isnan(end.saved[2][0]) && std::isnan(end.saved[3][3]));
    });
}

TEST_P(Events, E6ASampleIsTheSameAloneInABatchAndShuffled) {
    const System system = systemOf({g, 3}, level(0, Crossing::Falling, {-0.5}), level(0.1, Crossing::Either));
    for (const Method& method : methods) {
        const Options options = method.accurate({.to = 1, .saveAt = {0.2, 0.9}});
        EXPECT_TRUE(method.isReproducible(device, system, options, drops(device.isCuda() ? 100'000 : 100)))
            << method.name;
    }
}

struct Reset {
    EAGLE_HD void operator()(auto& y, const auto& start) const { y = start; }
};

TEST_P(Events, AReplayGivesTheDirectCallsResult) {
    const System system = systemOf({g}, level(0, Crossing::Falling, {-0.8, 2}));
    const std::vector<State> start = drops(100);
    const eagle::Scalar<double> to(device);
    const Options options{.to = to, .saveAt = {0.2, 0.6, 1.1}};
    const Array<State> y(device, start);
    const eagle::GraphPipeline pipeline(device);
    const Array<State> first(device, start);
    std::vector<ode::SavedSolution<State>> recorded;
    eagle::repeat(pipeline, 2, [&] {
        eagle::forEach(pipeline, Reset{}, y, eagle::in(first));
        recorded.push_back(methods[0].solve(pipeline, system, options, y));
    });
    EXPECT_EQ(y.download(), start);

    for (const double end : {1.5, 0.5, 1.0}) {  // a shorter span must wipe what the longer one saved
        to.upload(end);
        pipeline.launch();
        EXPECT_TRUE(download(y, recorded.back(), 3) ==
                    methods[0].each(device, system, {.to = end, .saveAt = options.saveAt}, start));
    }
}

TEST_P(Events, OnlyTheActiveSamplesAreSolved) {
    const System system = systemOf({g}, level(0, Crossing::Falling, {-0.8}));
    const std::vector<State> start = drops(3);
    const Options options{.to = 1, .saveAt = {0.5}};
    const Array<State> y(device, start);
    const eagle::filtering::Scanner active(device, 3);
    active.run(device, Array<std::uint8_t>(device, {1, 0, 1}));
    const auto ends = download(y, ode::solve(device, eagle::only(active), ode::Tsitouras54{}, system, options, y), 1);
    EXPECT_TRUE(ends[2] == methods[0].each(device, system, options, start)[2]);
    EXPECT_EQ(ends[1].y, start[1]);
    EXPECT_EQ(ends[1].status, Status::Running);
    EXPECT_EQ(ends[1].savedCount, 0);
}

}  // namespace
