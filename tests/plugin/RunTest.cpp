// Loaded plugins run, on each back end, from a file that nvcc never saw.
#include <eagle/graph/GraphPipeline.h>

#include <eagle/plugin/Plugin.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>

#include <numbers>
#include <thread>

#include "Fixture.h"
#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::Status;
using eagle::plugin::Bindings;
using eagle::plugin::Plugin;
using support::throwsSaying;
using Pair = eagle::Vec<double, 2>;

class Deployed : public support::OnEachBackend {};
INSTANTIATE_TEST_SUITE_P(, Deployed, testing::ValuesIn(support::backends(EAGLE_CUDA)),
                         [](const auto& each) { return each.param; });

/// Without drag, n steps of dt cover g dt^2 n (n + 1) / 2.
std::uint32_t stepsToFall(double height, double dt) {
    return static_cast<std::uint32_t>(std::ceil((std::sqrt(1 + 8 * height / (9.81 * dt * dt)) - 1) / 2));
}

struct Drops {
    Drops(const eagle::Device& device, const std::vector<double>& heights)
        : height(device, heights), speed(device, heights.size()), drag(device, heights.size()) {}

    Bindings with(const eagle::plugin::Binding& dt) const {
        return {{"speed", speed}, dt, {"height", height}, {"drag", eagle::in(drag)}};
    }

    Array<double> height, speed, drag;
};

struct Walkers {
    Walkers(const eagle::Device& device, std::size_t n, std::uint64_t first = 0)
        : position(device, n),
          zone(device, n),
          weights(device, {1, 10, 100, 1000}),
          random(device, n, 5, 0, first),
          visits(device, 4, {.resolution = 1e-6, .batches = 7}),
          number(device, n),
          outside(device, n) {}

    Bindings all() const {
        return {{"position", position}, {"zone", zone},     {"weights", eagle::table(weights)},
                {"random", random},     {"visits", visits}, {"number", number},
                {"outside", outside}};
    }

    Array<Pair> position;
    Array<int> zone;
    Array<double> weights;
    eagle::Random random;
    eagle::Tally visits;
    Array<std::uint64_t> number;
    Array<bool> outside;
};

TEST_P(Deployed, RunsUntilDoneInEveryVariant) {
    const std::vector<double> heights = support::uniform(device.isCuda() ? 300'001 : 1001, 0.1, 30, 1);
    for (const std::string& variant : eagle::plugin::detail::runnableCpuVariants()) {
        const Plugin fall = Plugin::load(plugins::built("fall.eagle"), variant);
        EXPECT_EQ(fall.cpuVariant(), variant);
        const Drops drops(device, heights);
        const eagle::Outcome outcome = fall.run(device, drops.with({"dt", 0.01}), {.maxSteps = 200});
        const auto steps = outcome.steps.download();
        const auto status = outcome.status.download();
        const auto speed = drops.speed.download();
        for (std::size_t i = 0; i < heights.size(); ++i) {
            const std::uint32_t needed = stepsToFall(heights[i], 0.01);
            ASSERT_EQ(steps[i], std::min(needed, 200U)) << variant << ' ' << i;
            ASSERT_EQ(status[i], needed <= 200 ? Status::Done : Status::StepLimit);
            ASSERT_NEAR(speed[i], 0.0981 * steps[i], 1e-11);
        }
    }
    EXPECT_EQ(plugins::load("fall").cpuVariant(), eagle::plugin::detail::runnableCpuVariants().back());
}

TEST_P(Deployed, ServesEveryKindOfColumn) {
    constexpr std::size_t n = 1003;
    const Plugin walk = plugins::load("walk");
    const Walkers walkers(device, n);
    walkers.number.upload(std::vector<std::uint64_t>(n, 99));  // an output is not read
    walk.start(device, walkers.all(), eagle::Random(device, n, 5, 1));
    EXPECT_EQ(walk.run(device, walkers.all()).steps.size(), 0);

    const eagle::Device cpu = eagle::Device::cpu();
    const Array<double> expected(cpu, n);
    const auto compiledIn = [](double& x, auto& first, auto& second) {
        x = 0.5 * first.uniform() + 0.5 * second.normal();
    };
    eagle::forEach(cpu, compiledIn, expected, eagle::Random(cpu, n, 5, 1), eagle::Random(cpu, n, 5));

    const auto position = walkers.position.download();
    const auto number = walkers.number.download();
    const auto outside = walkers.outside.download();
    for (std::size_t i = 0; i < n; ++i) {
        ASSERT_NEAR(position[i][0], expected.data()[i], 1e-13);
        ASSERT_EQ(position[i][1], i - 1.0);
        ASSERT_EQ(number[i], i);
        ASSERT_EQ(outside[i], position[i][0] > 1);
    }
    EXPECT_EQ(walkers.visits.download().total, (std::vector<double>{251, 2510, 25'100, 250'000}));
}

TEST_P(Deployed, PartsGiveWhatTheWholeDoes) {
    constexpr std::uint64_t first = (1ULL << 40) + 3;
    const Plugin walk = plugins::load("walk");
    const auto run = [&](const Walkers& walkers, std::uint64_t from) {
        walk.start(device, walkers.all(), eagle::Random(device, walkers.zone.size(), 5, 1, from), {from});
        walk.run(device, walkers.all(), {}, {from});
        return walkers.position.download();
    };
    const Walkers whole(device, 500, first);
    const Walkers head(device, 123, first);
    Walkers tail(device, 377, first + 123);
    tail.visits = head.visits;
    const auto all = run(whole, first);
    auto parts = run(head, first);
    std::ranges::copy(run(tail, first + 123), std::back_inserter(parts));
    for (std::size_t i = 0; i < all.size(); ++i) ASSERT_TRUE(support::sameBits(all[i], parts[i])) << i;
    EXPECT_EQ(tail.number.download().back(), first + 499);
    EXPECT_EQ(head.visits.download(), whole.visits.download());
    EXPECT_TRUE(throwsSaying({"\"random\"", "same firstSample"}, [&] { walk.run(device, whole.all(), {}, {5}); }));
    EXPECT_TRUE(throwsSaying({"last index"}, [&] {
        plugins::load("fall").run(device, Drops(device, {1, 2, 3}).with({"dt", 1}), {}, {UINT64_MAX - 1});
    }));
}

TEST_P(Deployed, IsAPipelineNodeThatOutlivesItsHandle) {
    const Drops drops(device, {5, 5, 5});
    const eagle::Scalar<double> dt(device, 0.01);
    const eagle::GraphPipeline pipeline(device);
    const eagle::Outcome outcome = plugins::load("fall").run(pipeline.named("drop"), drops.with({"dt", dt}));
    EXPECT_EQ(drops.height.download(), (std::vector{5.0, 5.0, 5.0}));
    EXPECT_NE(pipeline.dot().find("fall.eagle"), std::string::npos);

    for (const auto& [step, size] : {std::pair{0.01, 3}, {0.001, 2}, {0.1, 0}, {0.1, 3}}) {
        drops.height.upload({5, 5, 5});
        drops.speed.upload({0, 0, 0});
        dt.upload(step);
        pipeline.setLogicalSize(size);
        pipeline.launch();
        std::vector<std::uint32_t> expected(size, stepsToFall(5, step));
        expected.resize(3);
        EXPECT_EQ(outcome.steps.download(), expected);
    }
    pipeline.setEnabled("drop", false);
    pipeline.launch();
    EXPECT_EQ(outcome.steps.download(), std::vector(3, stepsToFall(5, 0.1)));
}

TEST_P(Deployed, ReplaysABodyThatRunsOnce) {
    const Walkers walkers(device, 5000);
    const eagle::GraphPipeline pipeline(device);
    for (int k = 0; k < 2; ++k) plugins::load("walk").run(pipeline, walkers.all());
    pipeline.launch();
    pipeline.setLogicalSize(101);
    pipeline.launch();
    EXPECT_EQ(walkers.visits.download().total[0], 2 * 5101);
    const auto position = walkers.position.download();
    for (std::size_t i = 0; i < position.size(); ++i) ASSERT_EQ(position[i][1], i < 101 ? -4 : -2);
}

TEST_P(Deployed, CoversOnlyTheListedSamples) {
    const Array<std::uint32_t> indices(device, {1, 3, 0, 0});
    const eagle::Scalar<std::uint32_t> count(device, 2);
    const eagle::detail::Only only{eagle::detail::Handles::buffer(indices), eagle::detail::Handles::buffer(count)};
    const Drops drops(device, {5, 5, 5, 5});
    const eagle::Outcome outcome = plugins::load("fall").run(device, drops.with({"dt", 0.01}), {}, {.only = only});
    EXPECT_EQ(outcome.status.download(), (std::vector{Status::Running, Status::Done, Status::Running, Status::Done}));
    EXPECT_EQ(drops.height.download(), (std::vector{5.0, 0.0, 5.0, 0.0}));

    const Walkers walkers(device, 4, 10);
    plugins::load("walk").run(device, walkers.all(), {}, {10, only});
    EXPECT_EQ(walkers.number.download(), (std::vector<std::uint64_t>{0, 11, 0, 13}));
    EXPECT_EQ(walkers.visits.download().total[0], 2);
}

TEST_P(Deployed, ReportsProgressAndCanBeCancelled) {
    const Drops drops(device, {1e-6, 1e300});
    const eagle::Progress progress;
    const std::jthread watcher([&](const std::stop_token& stop) {
        while (progress.finished() == 0 && !stop.stop_requested()) std::this_thread::yield();
        progress.cancel();
    });
    const eagle::Outcome outcome = plugins::load("fall").run(device, drops.with({"dt", 0.01}), {UINT32_MAX, progress});
    EXPECT_EQ(outcome.status.download(), (std::vector{Status::Done, Status::Cancelled}));
    EXPECT_EQ(progress.total(), 2);
}

TEST_P(Deployed, NamesTheTableOfABadIndex) {
    const Walkers walkers(device, 2);
    walkers.zone.upload({0, -7});
    EXPECT_TRUE(throwsSaying({"walk.eagle", "table \"weights\"", "index -7", "4 values"}, [&] {
        plugins::load("walk").run(device, walkers.all());
        device.synchronize();
    }));
}

TEST_P(Deployed, TakesNoSamples) {
    EXPECT_TRUE(plugins::load("fall").run(device, Drops(device, {}).with({"dt", 1})).steps.download().empty());
    const Walkers none(device, 0);
    plugins::load("walk").run(device, none.all());
    EXPECT_EQ(none.visits.download().total, std::vector(4, 0.0));
}

TEST_P(Deployed, SolvesAnOdeWithOutputsSpansAndAnEvent) {
    const Plugin spring = plugins::load("spring");
    const std::vector<double> omegas{1, 2, 0.1};
    const Array<double> omega(device, omegas);
    const Array<Pair> y(device, std::vector(3, Pair{1, 0}));
    const Array<double> to(device, {3, 3, 0.75});
    const eagle::ode::Options options{.to = to, .relTol = 1e-10, .absTol = {1e-11, 1e-10}, .saveAt = {0.5, 1.0}};
    const auto solution = spring.solve(device, options, y, {{"omega", omega}, {"wall", 0}});

    EXPECT_EQ(solution.status.download(), (std::vector{Status::Stopped, Status::Stopped, Status::Done}));
    EXPECT_EQ(solution.savedCount.download(), (std::vector{2U, 1U, 1U}));
    const std::vector<double> ends{std::numbers::pi / 2, std::numbers::pi / 4, 0.75};
    for (std::size_t i = 0; i < 3; ++i) {
        EXPECT_NEAR(solution.time.download()[i], ends[i], 1e-8);
        EXPECT_NEAR(y.download()[i][1], -omegas[i] * std::sin(omegas[i] * ends[i]), 1e-8);
        EXPECT_NEAR(solution.saved(0).download()[i][0], std::cos(omegas[i] / 2), 1e-8);
        EXPECT_EQ(solution.accepted.download()[i] + solution.rejected.download()[i], solution.steps.download()[i]);
    }
    EXPECT_TRUE(std::isnan(solution.saved(1).download()[1][0]));
    EXPECT_TRUE(throwsSaying({"Tsitouras54", "step"},
                             [&] { return spring.solve(device, {.to = 1.0, .step = 0.1}, y, {{"omega", omega}}); }));
}

TEST_P(Deployed, SolvesWithNoiseInFloat) {
    constexpr std::size_t n = 20'000;
    const Array<float> y(device, n);
    const auto solution = plugins::load("brownian")
                              .solve(device, {.from = 1e9, .to = 1e9 + 2, .step = 0.25}, y,
                                     {{"noise", eagle::Random(device, n, 3)}, {"sigma", 3}});
    EXPECT_EQ(solution.time.download()[0], 1e9 + 2);
    double sum = 0;
    double squares = 0;
    for (const float value : y.download()) {
        sum += value;
        squares += (value - 2) * (value - 2);
    }
    // The drift is 1, and the variance sigma^2 t. The bounds are five standard errors.
    EXPECT_NEAR(sum / n, 2, 5 * std::sqrt(18.0 / n));
    EXPECT_NEAR(squares / n, 18, 5 * 18 * std::sqrt(2.0 / n));
}

#if EAGLE_CUDA
using DeployedOnGpu = support::GpuTest;

TEST_F(DeployedOnGpu, JoinsACaptureOfTheCallersStream) {
    const eagle::cuda::Stream stream;
    const eagle::Device device = eagle::Device::cuda(0, stream.cuda());
    const Walkers walkers(device, 100);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream.cuda(), cudaStreamCaptureModeGlobal), cudaSuccess);
    plugins::load("walk").run(device, walkers.all());
    ASSERT_EQ(cudaStreamEndCapture(stream.cuda(), &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);
    for (int k = 0; k < 3; ++k) EXPECT_EQ(cudaGraphLaunch(replay, stream.cuda()), cudaSuccess);
    EXPECT_EQ(walkers.visits.download().total[0], 300);
    EXPECT_EQ(cudaGraphExecDestroy(replay), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

TEST_F(DeployedOnGpu, UsesTheFirstImageThatLoadsOrSaysThatNoneDoes) {
    namespace format = eagle::plugin::detail;
    const eagle::Device device = eagle::Device::cuda();
    const format::Folder folder = format::readFolder(plugins::built("fall.eagle"));
    const Drops drops(device, {5});
    const auto runWith = [&](const std::vector<std::string>& images) {
        return format::Untyped::load("fall", folder.manifest.description, {}, {}, images)
            .run(device, drops.with({"dt", 0.01}));
    };
    const std::string unloadable = ".version 99.0\n.target sm_90\n";
    EXPECT_TRUE(throwsSaying({"fall", "no GPU code"}, [&] { runWith({}); }));
    EXPECT_TRUE(throwsSaying({"fall", "does not load on cuda:0"}, [&] { runWith({unloadable}); }));
    EXPECT_EQ(runWith({unloadable, folder.contents.back()}).steps.download()[0], stepsToFall(5, 0.01));
}
#endif

TEST_P(Deployed, RefusesBindingsThatDoNotFitBeforeItRuns) {
    const Plugin walk = plugins::load("walk");
    const Walkers walkers(device, 3);
    const auto instead = [&](const eagle::plugin::Binding& binding) {
        return [&, binding] {
            Bindings bindings = walkers.all();
            std::erase_if(bindings, [&](const auto& each) { return each.name == binding.name; });
            bindings.push_back(binding);
            walk.run(device, bindings);
        };
    };
    EXPECT_TRUE(throwsSaying({"walk.eagle", "no column \"Zone\"", "position, zone"}, instead({"Zone", walkers.zone})));
    EXPECT_TRUE(throwsSaying({"\"zone\"", "int32", "uint32"}, instead({"zone", Array<unsigned>(device, 3)})));
    EXPECT_TRUE(throwsSaying({"\"zone\" has 4", "\"position\" has 3"}, instead({"zone", Array<int>(device, 4)})));
    EXPECT_TRUE(throwsSaying({"\"zone\"", "each sample"}, instead({"zone", 1})));
    EXPECT_TRUE(throwsSaying({"\"zone\"", "each sample"}, instead({"zone", eagle::Scalar<int>(device)})));
    EXPECT_TRUE(throwsSaying({"Vec of 2", "Vec of 3"}, instead({"position", Array<eagle::Vec<double, 3>>(device, 3)})));
    EXPECT_TRUE(throwsSaying({"\"position\"", "read-only"}, instead({"position", eagle::in(walkers.position)})));
    EXPECT_TRUE(throwsSaying({"\"scale\"", "float32", "1e+300"}, instead({"scale", 1e300})));
    EXPECT_TRUE(throwsSaying({"\"scale\"", "float64"}, instead({"scale", eagle::Scalar<double>(device)})));
    EXPECT_TRUE(throwsSaying({"\"scale\"", "one value"}, instead({"scale", Array<float>(device, 3)})));
    EXPECT_TRUE(throwsSaying({"\"wind\" has 2", "given 1"}, instead({"wind", 1.0})));
    EXPECT_TRUE(throwsSaying({"\"index\"", "firstSample"}, instead({"index", 1})));
    EXPECT_TRUE(throwsSaying({"\"random\" has 2"}, instead({"random", eagle::Random(device, 2, 0)})));
    EXPECT_TRUE(throwsSaying({"\"visits\" has 4 bins"}, instead({"visits", eagle::Tally(device, 5)})));
    EXPECT_TRUE(
        throwsSaying({"overlap"}, instead({"weights", Array<double>::borrow(device, walkers.position.data(), 4)})));
    EXPECT_TRUE(throwsSaying({"\"position\" is missing"}, [&] { walk.run(device, {}); }));
    EXPECT_TRUE(throwsSaying({"Progress"}, [&] { walk.run(device, walkers.all(), {.progress = eagle::Progress()}); }));
    EXPECT_TRUE(throwsSaying({"twice"}, [&] { walk.run(device, {{"scale", 1}, {"scale", 2}}); }));
    EXPECT_TRUE(throwsSaying({"call run"}, [&] { return walk.solve(device, {}, walkers.position); }));
    EXPECT_TRUE(throwsSaying({"call solve"}, [&] { plugins::load("spring").run(device, {}); }));
    EXPECT_TRUE(throwsSaying({"no starting body"}, [&] { plugins::load("fall").start(device, {}, walkers.random); }));
    EXPECT_TRUE(throwsSaying({"\"dt\" is missing"}, [&] {
        const Drops drops(device, {1});
        plugins::load("fall").run(device, {{"height", drops.height}, {"speed", drops.speed}, {"drag", drops.drag}});
    }));
    EXPECT_EQ(walkers.visits.download().total, std::vector(4, 0.0));
}

TEST_P(Deployed, HasRecordsAStackAndARow) {
    using Leaf = eagle::Vec<int, 2>;
    const Plugin family = plugins::load("family");
    const Array<int> seen(device, 16);
    const eagle::Records<Leaf> leaves(device, 2, 10);
    const auto run = [&](const Bindings& more) {
        Bindings all{{"level", Array<int>(device, {3, 1})},
                     {"node", Array<int>(device, 2)},
                     {"visits", eagle::Tally(device, 1)}};
        all.insert(all.end(), more.begin(), more.end());
        family.run(device, all);
        device.synchronize();
    };
    run({{"seen", eagle::row(seen, 8)}, {"leaves", leaves}});
    const auto [values, offsets] = leaves.download();
    EXPECT_EQ(offsets, (std::vector<std::uint64_t>{0, 8, 10}));
    for (int k = 0; k < 10; ++k) EXPECT_TRUE(values[k][0] == k % 8 && values[k][1] == -(k % 8));
    EXPECT_EQ(seen.download(), (std::vector{8, 2, 4, 1, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0}));

    const eagle::plugin::Binding row{"seen", eagle::row(seen, 8)};
    EXPECT_TRUE(throwsSaying({"stack \"later\"", "depth of 2"},
                             [&] { run({row, {"leaves", leaves}, {"later", eagle::stack<Leaf>(2)}}); }));
    EXPECT_TRUE(throwsSaying({"records \"leaves\"", "10 rows"},
                             [&] { run({row, {"leaves", eagle::Records<Leaf>(device, 2, 9)}}); }));
    EXPECT_TRUE(throwsSaying({"\"leaves\" holds a Vec of 2"},
                             [&] { run({row, {"leaves", eagle::Records<int>(device, 2, 10)}}); }));
    EXPECT_TRUE(throwsSaying({"\"seen\" holds"}, [&] { run({{"seen", eagle::row(seen, 4)}, {"leaves", leaves}}); }));
    EXPECT_TRUE(
        throwsSaying({"read-only"}, [&] { run({{"seen", eagle::row(eagle::in(seen), 8)}, {"leaves", leaves}}); }));
}

TEST_P(Deployed, AnOdeHasALogAScheduleAndAnObserver) {
    const Plugin dosed = plugins::load("dosed");
    const Array<double> y(device, {1, 1});
    const Bindings at{{"at", Array<Pair>(device, {{2, 1}, {NAN, 3}})}};
    const eagle::ode::Options options{
        .to = 4, .step = 0.75, .saveEachAt = eagle::row(Array<double>(device, {2.5, 3}), 1)};
    EXPECT_TRUE(throwsSaying({"saves 2 numbers", "Seen"}, [&] { return dosed.solve(device, options, y, at); }));
    const auto solution = dosed.solve<double, Pair>(device, options, y, at);
    EXPECT_NEAR(y.download()[0], 12, 1e-12);
    EXPECT_NEAR(solution.saved(0).download()[0][1], -10.5, 1e-12);
    EXPECT_NEAR(solution.saved(0).download()[1][0], 4, 1e-12);
    EXPECT_EQ(solution.logs.at(0).download().times, (std::vector{1.0, 2.0, 3.0}));
}

}  // namespace
