#include <mutex>
#include <set>
#include <thread>

#include "Allocations.h"
#include "Bodies.h"

namespace {

using namespace bodies;
using eagle::Array;
using eagle::Device;
using eagle::GraphPipeline;
using eagle::HostArray;
using eagle::in;
using eagle::Scalar;
using eagle::Status;
using eagle::Target;
using std::vector;
using support::throwsSaying;

BACKEND_SUITE(Pipeline);

Scalar<int> countDown(const Target& target, const Scalar<int>& left) {
    once(target, Add{-1}, left);
    return left;
}

TEST_P(Pipeline, P1AWriterWaitsForItsReadersAndOthersDoNot) {
    const Numbers x(device, counting(64));
    const Numbers a(device, 64);
    const Numbers b(device, 64);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Mix{}, a, in(x));
    forEach(pipeline, Mirror{}, b, eagle::sampleIndex, table(x));
    forEach(pipeline, Add{100}, Numbers::borrow(device, x.data() + 60, 4));
    forEach(pipeline, Add{1}, Numbers(device, 1));
    onHost(pipeline, [] {});
    forEach(pipeline, Add{0}, a);
    EXPECT_EQ(edges(pipeline), "0>2 1>2 2>4 3>4 4>5");
    pipeline.launch();
    EXPECT_EQ(a.download(), counting(64));
    EXPECT_EQ(b.download()[0], 63);
    EXPECT_EQ(x.download()[63], 163);
}

TEST_P(Pipeline, P1BorrowedArraysThatOverlapAskewKeepTheirOrder) {
    const std::size_t n = 300'000;
    const Numbers whole(device, n + 1);
    const Numbers seen(device, n);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Add{5}, Numbers::borrow(device, whole.data(), n));
    forEach(pipeline, Mix{}, seen, in(Numbers::borrow(device, whole.data() + 1, n)));
    pipeline.launch();
    vector expected(n, 5);
    expected.back() = 0;
    EXPECT_EQ(seen.download(), expected);
}

struct MirrorByPointer {
    const int* last;
    EAGLE_HD void operator()(int& x, const std::uint64_t& index) const { x = *(last - index); }
};

TEST_P(Pipeline, ATableOrAPointerSeesAllOfAnEarlierWrite) {
    const std::size_t n = 300'000;
    const Numbers x(device, n);
    const Numbers y(device, n);
    const Numbers z(device, n);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Add{1}, x);
    forEach(pipeline, Mirror{}, y, eagle::sampleIndex, table(x));
    forEach(pipeline, Add{1}, x);
    forEach(pipeline, MirrorByPointer{x.data() + n - 1}, z, eagle::sampleIndex);
    forEach(pipeline, Add{1}, x);
    EXPECT_EQ(edges(pipeline), "0>1 1>2 2>3 3>4");
    pipeline.launch();
    EXPECT_EQ(y.download(), vector(n, 1));
    EXPECT_EQ(z.download(), vector(n, 2));
}

TEST_P(Pipeline, ALoopOrWhatMayHoldAnAddressIsABarrierAndAReadIsNot) {
    struct Settings {
        const int* values;
    };
    const Scalar<int> shared(device);
    const HostArray<int> host(device, 1);
    const GraphPipeline pipeline(device);
    once(pipeline, Mix{}, Scalar<int>(device), in(shared));
    onHost(pipeline, [] {}, in(shared), in(host));
    copy(pipeline, in(host), Numbers(device, 1));
    EXPECT_EQ(edges(pipeline), "");
    repeat(pipeline, 1, [] {});
    EXPECT_EQ(edges(pipeline), "0>3 1>3 2>3");
    eagle::detail::Binder binder("settings", pipeline);
    viewOf(binder, Scalar<Settings>(device));
    EXPECT_TRUE(binder.operation.barrier);
}

TEST_P(Pipeline, P2ItKeepsWhatItUsesAliveAndMayBeDroppedInFlight) {
    const std::size_t n = 100'000;
    const Numbers result(device, n);
    std::optional<GraphPipeline> pipeline(device);
    {
        const Numbers between(device, n);
        const HostArray<int> source(device, n);
        std::ranges::fill(source, 2);
        const GraphPipeline inner(device);
        copy(inner.named("load"), source, between);
        repeat(inner, 3, [&] { forEach(inner, Mix{}, between, Scalar<int>(device, 1)); });
        inner.launch(*pipeline);
        runUntilDone(*pipeline, RoundUp{}, {.progress = eagle::Progress()}, between);
        copy(*pipeline, between, result);
    }
    const vector<Numbers> junk{{device, vector(n, -7)}, {device, vector(2 * n, -7)}, {device, {-7}}, {device, {-7}}};
    pipeline->launch();
    pipeline.reset();
    const Numbers moreJunk(device, vector(n, -9));
    EXPECT_EQ(result.download(), vector(n, 72));  // 2, 7, 22, 67, and up to a multiple of 8
}

TEST_P(Pipeline, P2AVariableThatIsReboundAfterRecordingChangesNoReplay) {
    const Numbers first(device, {1});
    const Numbers second(device, {2});
    Numbers x = first;
    Scalar<int> condition(device, 1);
    Add add{10};
    const GraphPipeline pipeline(device);
    forEach(pipeline, add, x);
    ifThen(pipeline, condition, [&] { forEach(pipeline, add, x); });
    for (const int sum : {21, 41}) {  // before the graph is built, and after
        x = sum == 21 ? second : Numbers(device, {-7});
        condition = Scalar<int>(device, 0);
        add.amount += 1000;
        pipeline.launch();
        EXPECT_EQ(first.download()[0], sum);
    }
    EXPECT_EQ(second.download()[0], 2);
    EXPECT_EQ(x.download()[0], -7);
}

TEST(CpuReplay, AHostFunctionMayDropTheLastHandle) {
    const Numbers x(eagle::Device::cpu(), 10);
    std::optional<GraphPipeline> pipeline(x.device());
    onHost(*pipeline, [&] { pipeline.reset(); });
    forEach(*pipeline, Add{1}, x);
    pipeline->launch();
    EXPECT_EQ(x.download(), vector(10, 1));
}

struct Decay {
    EAGLE_HD void operator()(const auto&, const auto& y, auto& dydt) const { dydt = -y; }
};

TEST_P(Pipeline, P3ARecordedSolveRunsNothingAndReplaysTheDirectBits) {
    const vector start = support::uniform(1000, 1, 2, 3);
    const Array<double> y(device, start);
    const auto solve = [&](const Target& target) {
        return eagle::ode::solve(target, eagle::ode::Fehlberg78{}, Decay{}, {.to = 2}, y);
    };
    const auto direct = solve(device);
    const vector expected = y.download();
    EXPECT_NEAR(expected[0], start[0] * std::exp(-2), 1e-6);

    y.upload(start);
    const GraphPipeline pipeline(device);
    const auto recorded = solve(pipeline);
    pipeline.build();
    EXPECT_EQ(y.download(), start);
    EXPECT_EQ(recorded.status.download(), vector(1000, Status::Running));
    for (int replay = 0; replay < 2; ++replay) {
        y.upload(start);
        pipeline.launch();
        EXPECT_EQ(y.download(), expected);
        EXPECT_EQ(recorded.steps.download(), direct.steps.download());
        EXPECT_EQ(recorded.time.download(), vector(1000, 2.0));
    }
}

TEST_P(Pipeline, P9EachLaunchSeesTheScalarAndSizeOfItsOwnTime) {
    const Numbers x(device, 3);
    const Scalar<int> digit(device);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Mix{}, x, digit);
    for (const int k : {3, 1, 2}) {
        digit.upload(k);
        pipeline.setLogicalSize(k);
        pipeline.launch();
    }
    EXPECT_EQ(x.download(), (vector{32, 11, 3}));
    EXPECT_EQ(builds(pipeline), 1);
}

TEST_P(Pipeline, TheLogicalSizeIsExactForEachLength) {
    const std::size_t n = 2'500'003;  // more than a bounded grid has threads
    const Numbers x(device, n);
    const Numbers shorter(device, 100);
    const HostArray<int> host(device, 100);
    const eagle::Progress progress;
    const GraphPipeline pipeline(device);
    forEach(pipeline, Add{1}, x);
    fill(pipeline, shorter, 6);
    const eagle::Outcome outcome = runUntilDone(pipeline, RoundUp{}, {.progress = progress}, shorter);
    copy(pipeline, shorter, host);
    const Scalar<std::size_t> covered = logicalSize(pipeline, shorter);

    vector expected(n, 0);
    for (const std::size_t size : vector<std::size_t>{n, 0, 1, 37, n - 1, 100, n}) {
        std::ranges::fill(host, -1);
        pipeline.setLogicalSize(size);
        pipeline.launch();
        for (std::size_t i = 0; i < size; ++i) ++expected[i];
        ASSERT_TRUE(x.download() == expected) << size;
        const std::size_t few = std::min<std::size_t>(size, 100);
        EXPECT_EQ(covered.download(), few);
        EXPECT_EQ(progress.total(), few);
        EXPECT_EQ(progress.finished(), few);
        const vector status = outcome.status.download();
        const vector steps = outcome.steps.download();
        for (std::size_t i = 0; i < 100; ++i) {
            EXPECT_EQ(std::tuple(host[i], status[i], steps[i]),
                      i < few ? std::tuple(8, Status::Done, 2U) : std::tuple(-1, Status::Running, 0U));
        }
    }
    EXPECT_EQ(builds(pipeline), 1);
    EXPECT_TRUE(throwsSaying({"2500004", "2500003"}, [&] { pipeline.setLogicalSize(n + 1); }));
    EXPECT_TRUE(throwsSaying({"negative: -1"}, [&] { pipeline.setLogicalSize(SIZE_MAX); }));
}

TEST_P(Pipeline, CopiesCrossBetweenLayoutsAndScalars) {
    using Pair = eagle::Vec<double, 2>;
    const HostArray<Pair> there(device, 21);
    const HostArray<Pair> back(device, 21);
    for (int i = 0; i < 21; ++i) there[i] = {1.0 * i, -2.0 * i};
    const Array<Pair> pairs(device, 21);
    const Scalar<int> value(device);
    const HostArray<int> one(device, 1);
    const GraphPipeline pipeline(device);
    repeat(pipeline, 1, [&] {
        copy(pipeline, there, pairs);
        copy(pipeline, pairs, back);
        fill(pipeline, value, 9);
        copy(pipeline, value, one);
    });
    pipeline.launch();
    EXPECT_EQ(pairs.download(), vector(there.begin(), there.end()));
    EXPECT_TRUE(std::ranges::equal(there, back));
    EXPECT_EQ(one[0], 9);

    EXPECT_TRUE(throwsSaying({"copy", "has 2"}, [&] { copy(pipeline, Numbers(device, 2), value); }));
    EXPECT_TRUE(throwsSaying({"copy", "differ in length"}, [&] { copy(device, Numbers(device, 2), one); }));
}

TEST_P(Pipeline, ALoopSaysWhatEndedItOnEitherTarget) {
    for (const auto& [passes, status] :
         vector<std::pair<int, Status>>{{1, Status::Done}, {5, Status::Done}, {6, Status::StepLimit}}) {
        const Scalar<int> left(device);
        const GraphPipeline pipeline(device);
        for (const Target& target : vector<Target>{device, pipeline}) {
            left.upload(passes);
            const auto outcome = doWhile(target, {.maxSteps = 5}, [&] { return countDown(target, left); });
            pipeline.launch();
            EXPECT_EQ(outcome.status.download(), status);
            EXPECT_EQ(outcome.steps.download(), std::min(passes, 5));
            EXPECT_EQ(left.download(), passes - std::min(passes, 5));
        }
    }
    EXPECT_TRUE(throwsSaying({"doWhile", "maxSteps is 0"},
                             [&] { doWhile(device, {.maxSteps = 0}, [&] { return Scalar<int>(device); }); }));
    EXPECT_TRUE(throwsSaying({"repeat", "-1"}, [&] { repeat(device, -1, [] {}); }));
}

TEST_P(Pipeline, ALoopsDefaultLimitIsAnErrorOfThatReplay) {
    if (device.isCuda()) GTEST_SKIP() << "a million passes take too long, and the same code decides there";
    const Scalar<int> left(device, 1'000'001);
    const GraphPipeline pipeline(device);
    const auto outcome = doWhile(pipeline, [&] { return countDown(pipeline, left); });
    EXPECT_TRUE(throwsSaying({"doWhile", "default limit of 1000000 steps"}, [&] {
        pipeline.launch();
        pipeline.synchronize();
    }));
    EXPECT_EQ(outcome.status.download(), Status::StepLimit);
    pipeline.launch();
    EXPECT_EQ(outcome.status.download(), Status::Done);
}

TEST_P(Pipeline, BranchesFollowTheirConditionAndBodiesMayBeEmpty) {
    const Numbers x(device, 1);
    const Scalar<double> condition(device);
    const GraphPipeline pipeline(device);
    const auto add = [&](int amount) { return [&, amount] { forEach(pipeline, Add{amount}, x); }; };
    ifThen(pipeline, condition, add(1));
    ifThen(pipeline, condition, [] {}, add(10));
    ifThen(pipeline, condition, [&] { forEach(pipeline, Add{1}, Numbers(device, 0)); }, [] {});
    repeat(pipeline, 0, add(1000));
    repeat(pipeline, 3, [] {});
    ifThen(pipeline, condition, [&] { fill(pipeline, condition, 0.0); }, add(100));  // not both, though it changes
    for (const auto& [value, sum] :
         vector<std::pair<double, int>>{{0.5, 1}, {0.0, 110}, {-0.0, 110}, {std::nan(""), 1}}) {
        x.upload({0});
        condition.upload(value);
        pipeline.launch();
        EXPECT_EQ(x.download()[0], sum) << value;
    }
}

TEST_P(Pipeline, P6ALoopingPipelineLoopsInsideAnother) {
    const Numbers x(device, 4);
    const Scalar<int> left(device);
    const GraphPipeline inner(device);
    fill(inner, left, 3);
    doWhile(inner, [&] {
        forEach(inner.named("one"), Add{1}, x);
        forEach(inner.named("hundred"), Add{100}, x);
        return countDown(inner, left);
    });
    inner.setLogicalSize(3);
    inner.setEnabled("hundred", false);

    const GraphPipeline outer(device);
    repeat(outer, 2, [&] { inner.launch(outer.named("twice")); });
    inner.launch(outer);
    inner.setLogicalSize(1);  // the copies keep what they were given
    outer.launch();
    EXPECT_EQ(x.download(), (vector{9, 9, 9, 0}));

    outer.setLogicalSize(2);
    outer.setEnabled("twice", false);
    outer.setEnabled("hundred", true);
    outer.launch();
    inner.launch(device);
    EXPECT_EQ(x.download(), (vector{315, 312, 9, 0}));
    EXPECT_TRUE(throwsSaying({"in itself"}, [&] { outer.launch(outer); }));
}

TEST_P(Pipeline, P6AHostFunctionInALoopIsRefusedAndTheLoopLeavesNoTrace) {
    const Numbers x(device, 1);
    const GraphPipeline withHost(device);
    onHost(withHost.named("log"), [] {});
    const GraphPipeline pipeline(device);
    const vector<std::function<void()>> mistakes{[&] { onHost(pipeline.named("log"), [] {}); },
                                                 [&] { withHost.launch(pipeline); }};
    for (const auto& mistake : mistakes) {
        const auto body = [&] {
            forEach(pipeline, Add{1}, x);
            mistake();
        };
        EXPECT_TRUE(throwsSaying({"onHost \"log\"", "in a loop"}, [&] { repeat(pipeline, 2, body); }));
        EXPECT_TRUE(throwsSaying({"onHost \"log\""}, [&] { ifThen(pipeline, Scalar<double>(device, 1), body); }));
    }
    EXPECT_TRUE(throwsSaying({"still being recorded"}, [&] { repeat(pipeline, 2, [&] { pipeline.launch(); }); }));
    forEach(pipeline, Add{10}, x);
    pipeline.launch();
    EXPECT_EQ(x.download()[0], 10);
}

TEST_P(Pipeline, EveryKindOfNodeSwitchesWithoutARebuild) {
    const Numbers x(device, 1);
    const Scalar<double> never(device, 0);
    int calls = 0;
    const GraphPipeline pipeline(device);
    fill(pipeline.named("reset"), x, 0);
    runUntilDone(pipeline.named("run"), RoundUp{}, {}, x);
    repeat(pipeline, 2, [&] {
        repeat(pipeline.named("loop"), 5, [&] { forEach(pipeline, Add{10}, x); });
        ifThen(pipeline.named("branch"), never, [] {}, [&] { forEach(pipeline, Add{1000}, x); });
        forEach(pipeline.named("inside"), Add{10'000}, x);
    });
    onHost(pipeline.named("host"), [&] { ++calls; });

    const vector<std::pair<std::string, int>> shares{{"run", 8}, {"loop", 100}, {"branch", 2000}, {"inside", 20'000}};
    for (const auto& [name, share] : shares) {
        for (const bool on : {false, true}) {
            pipeline.setEnabled(name, on);
            pipeline.launch();
            EXPECT_EQ(x.download()[0], on ? 22'108 : 22'108 - share) << name;
        }
    }
    calls = 0;
    for (const bool on : {true, false, false, true, false}) {  // with no wait between
        pipeline.setEnabled("host", on);
        pipeline.launch();
    }
    pipeline.synchronize();
    EXPECT_EQ(calls, 2);
    EXPECT_EQ(builds(pipeline), 1);
    EXPECT_TRUE(throwsSaying({"no node is named \"Run\""}, [&] { pipeline.setEnabled("Run", false); }));

    onHost(pipeline.named("host"), [&] { ++calls; });  // joins a name that is off
    forEach(pipeline, Add{1}, x);
    pipeline.launch();
    EXPECT_EQ(x.download()[0], 22'109);
    EXPECT_EQ(calls, 2);
}

TEST_P(Pipeline, HostFunctionsSeeAndFeedTheDeviceInOrder) {
    const HostArray<int> host(device, 3);
    const Numbers x(device, {1, 2, 3});
    vector<int> seen;
    const GraphPipeline pipeline(device);
    for (const Target& target : vector<Target>{device, pipeline}) {
        copy(target, x, host);
        onHost(target, [&, host, owned = std::make_unique<int>(10)] { seen.push_back(host[2] *= *owned); }, host);
        copy(target, host, x);
    }
    pipeline.launch();
    pipeline.launch();
    EXPECT_EQ(x.download(), (vector{1, 2, 3000}));
    EXPECT_EQ(seen, (vector{30, 300, 3000}));
}

TEST_P(Pipeline, FailuresCarryTheNodesNameAndTheNextReplayWorks) {
    const Numbers x(device, 3);
    bool fails = true;
    const GraphPipeline pipeline(device);
    const auto replay = [&] {
        pipeline.launch();
        pipeline.synchronize();
    };
    EXPECT_TRUE(throwsSaying({"forEach \"mix\"", "differ in length"},
                             [&] { forEach(pipeline.named("mix"), Mix{}, x, in(Numbers(device, 2))); }));
    forEach(pipeline.named("look up"), Mirror{}, x, eagle::sampleIndex, table(Numbers(device, 2)));
    EXPECT_TRUE(throwsSaying({"forEach \"look up\"", "out of range"}, replay));
    pipeline.setLogicalSize(2);
    EXPECT_NO_THROW(replay());

    onHost(pipeline, [&] { return fails ? throw std::domain_error("mine") : 0; });
    EXPECT_THROW(replay(), std::domain_error);
    fails = false;
    EXPECT_NO_THROW(replay());
}

TEST_P(Pipeline, ThousandsOfNodesKeepTheirOrder) {
    const vector<Numbers> chains{{device, 1}, {device, 1}, {device, 1}};
    vector expected(3, 0);
    const GraphPipeline pipeline(device);
    for (int k = 0; k < 3000; ++k) {
        forEach(pipeline, Mix{}, chains[k % 3], eagle::local(k));
        expected[k % 3] = (3 * expected[k % 3] + k) & 0xfff;
    }
    pipeline.launch();
    for (int k = 0; k < 3; ++k) EXPECT_EQ(chains[k].download()[0], expected[k]);
}

TEST_P(Pipeline, ALoopOrABranchRefusesWhatWouldActOnlyOnce) {
    const Numbers x(device, {1, 2});
    const Scalar<int> value(device);
    const eagle::Random random(device, 2, 1);
    const GraphPipeline other(device);
    const auto refused = [&](const char* name, const std::function<void(const Target&)>& calls) {
        const GraphPipeline pipeline(device);
        EXPECT_TRUE(throwsSaying({name, "at once"}, [&] { repeat(pipeline, 3, [&] { calls(pipeline); }); }));
        EXPECT_TRUE(throwsSaying({name, "at once"}, [&] { ifThen(pipeline, value, [&] { calls(pipeline); }); }));
    };
    refused("Scalar::upload", [&](const Target&) { value.upload(1); });
    refused("Array::upload", [&](const Target&) { x.upload({3, 4}); });
    refused("Random::reseed", [&](const Target&) { random.reseed(2); });
    refused("forEach", [&](const Target&) { forEach(device, Add{1}, x); });
    refused("GraphPipeline::launch", [&](const Target&) { other.launch(); });
    refused("Scalar::download", [&](const Target& target) { countDown(target, value).download(); });
    refused("Array::download", [&](const Target& target) { forEach(target, Add{x.download()[0]}, x); });
    refused("Scalar::upload", [&](const Target& target) { countDown(target, Scalar<int>(device, 5)); });
    EXPECT_EQ(x.download(), (vector{1, 2}));
    EXPECT_EQ(value.download(), 0);
}

TEST_P(Pipeline, ALoopMayMakeAndFillArraysAndReadConstants) {
    const Numbers x(device, 2);
    const Scalar<int> constant(device, 5);
    const GraphPipeline pipeline(device);
    repeat(pipeline, 2, [&] {
        const Numbers fresh(device, 2);
        fresh.upload({1, constant.download()});
        forEach(device, Add{1}, fresh);
        forEach(pipeline, Mix{}, x, in(fresh));
        fill(pipeline, Scalar<int>(device), 1);
    });
    forEach(pipeline, Mix{}, x, in(Numbers(device, {1, 1})));
    pipeline.launch();
    EXPECT_EQ(x.download(), (vector{3 * 4 * 2 + 1, 3 * 4 * 6 + 1}));
}

TEST_P(Pipeline, RecordingGoesOnAfterAnUploadOrADownloadOnlyOnceItHasRun) {
    const Numbers x(device, {1, 2});
    const Scalar<int> value(device, 1);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Mix{}, x, value);
    value.upload(2);
    forEach(pipeline, Add{1}, x);
    EXPECT_TRUE(throwsSaying({"forEach", "Scalar::upload changed"}, [&] { forEach(pipeline, Mix{}, x, value); }));
    EXPECT_EQ(x.download(), (vector{1, 2}));
    EXPECT_TRUE(throwsSaying({"forEach", "Array::download", "stale"}, [&] { forEach(pipeline, Add{1}, x); }));

    pipeline.launch();
    EXPECT_EQ(x.download(), (vector{6, 9}));
    value.upload(0);
    forEach(pipeline, Mix{}, x, value);
    pipeline.launch();
    EXPECT_EQ(x.download(), (vector{57, 84}));
}

TEST_P(Pipeline, AScannerIsUsedOnlyAfterSomethingHasRunIt) {
    const Numbers x(device, 2);
    const Array<std::uint8_t> flags(device, {0, 1});
    const eagle::filtering::Scanner scanner(device, 2);
    const auto refused = [](const auto& call) { return throwsSaying({"the Scanner has not run"}, call); };
    const auto use = [&](const Target& target) { forEach(target, eagle::only(scanner), Add{1}, x); };
    EXPECT_TRUE(refused([&] { use(device); }));
    EXPECT_TRUE(refused([&] { scanner.download(); }));
    EXPECT_TRUE(refused([&] { scanner.count().download(); }));

    const GraphPipeline late(device);
    repeat(late, 2, [&] {
        use(late);
        scanner.run(late, flags);
    });
    EXPECT_TRUE(refused([&] { late.launch(); }));

    const GraphPipeline branch(device);
    ifThen(branch, scanner.count(), [] {});
    EXPECT_TRUE(refused([&] { branch.launch(); }));

    const GraphPipeline early(device);
    scanner.run(early.named("run"), flags);
    use(early);
    early.setEnabled("run", false);
    EXPECT_TRUE(refused([&] { early.launch(); }));
    early.setEnabled("run", true);
    early.launch();
    late.launch();
    use(device);
    EXPECT_EQ(x.download(), (vector{0, 4}));
}

TEST_P(Pipeline, AReplayAllocatesNothing) {
    const Numbers x(device, 200'000);
    const Array<std::uint8_t> flags(device, vector<std::uint8_t>(x.size(), 1));
    const eagle::filtering::Scanner scanner(device, x.size());
    const Scalar<int> left(device);
    const GraphPipeline pipeline(device);
    fill(pipeline, left, 2);
    doWhile(pipeline.named("a name too long for a short string"), {}, [&] {
        forEach(pipeline, Add{1}, x);
        runUntilDone(pipeline.named("run"), RoundUp{}, {.progress = eagle::Progress()}, x);
        scanner.run(pipeline, flags);
        inclusiveScan(pipeline, eagle::Max{}, x, x);
        reduce(pipeline, eagle::only(scanner), eagle::Max{}, x);
        return countDown(pipeline, left);
    });
    copy(pipeline, x, HostArray<int>(device, x.size()));
    onHost(pipeline, [] {});
    pipeline.build();

    const std::size_t before = support::allocations();
    for (const std::size_t n : {200'000, 5, 100'000}) {
        pipeline.setLogicalSize(n);
        pipeline.launch();
        pipeline.synchronize();
    }
    EXPECT_EQ(support::allocations(), before);
    EXPECT_EQ(x.download()[0], 48);
    EXPECT_GT(support::allocations(), before);
}

#if EAGLE_CUDA

vector<std::string> ranges;

// Stands in for a profiler, through NVTX's hook for tools that are linked in.
int attachProfiler(NvtxGetExportTableFunc_t getTable) {
    NvtxFunctionTable functions = nullptr;
    unsigned size = 0;
    static_cast<const NvtxExportTableCallbacks*>(getTable(NVTX_ETID_CALLBACKS))
        ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &size);
    const auto push = +[](const char* name) {
        if (std::string_view(name).ends_with("\"profiled\"")) ranges.emplace_back(name);
        return 0;
    };
    *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
    return 1;
}

const bool attached = (InitializeInjectionNvtx2_fnptr = attachProfiler) != nullptr;

TEST_P(Pipeline, AProfilerSeesTheNames) {
    ASSERT_TRUE(attached);
    ranges.clear();
    const GraphPipeline pipeline(device);
    repeat(pipeline.named("profiled"), 1, [&] { forEach(pipeline.named("profiled"), Add{1}, Numbers(device, 1)); });
    pipeline.launch();
    vector<std::string> expected{"repeat \"profiled\"", "forEach \"profiled\""};
    if (device.isCuda()) expected = {expected[0], expected[1], expected[0], expected[1]};  // one graph has no switches
    EXPECT_EQ(ranges, expected);
}

#endif

TEST(Drawing, ShowsBodiesAndKeepsNamesAsText) {
    const Device device = Device::cpu();
    const Numbers x(device, 1);
    const GraphPipeline inner(device);
    forEach(inner.named("a\"]; <b>%%\\\n"), Add{1}, x);
    const GraphPipeline pipeline(device);
    inner.launch(pipeline.named("first"));
    repeat(pipeline.named("end"), 2, [&] { fill(pipeline, x, 1); });
    pipeline.setEnabled("end", false);
    EXPECT_EQ(pipeline.dot(), R"x(digraph {
    node [shape=box];
    n0 [label="first / forEach \"a\"]; <b>%%\\\n\""];
    n1 [label="repeat \"end\" (off)", shape=hexagon];
    subgraph cluster_1_loop { label=loop;
        n2 [label="fill"];
    }
    n0 -> n1;
    n1 -> n2 [style=dashed];
}
)x");
    EXPECT_EQ(pipeline.mermaid(), R"x(flowchart TD
    n0["first / forEach #34;a#34;#93;#59; #60;b#62;#37;#37;#92;#32;#34;"]
    n1{{"repeat #34;end#34; (off)"}}
    subgraph n1loop [loop]
        n2["fill"]
    end
    n0 --> n1
    n1 -.-> n2
)x");
}

std::function<void(int node, std::uint64_t sample)> onSample;

/// An element-wise node for the CPU alone, so that it may call host code in a file that nvcc compiles.
void spy(const GraphPipeline& pipeline, int node, const Numbers& x) {
    using namespace eagle::detail;
    Binder binder("spy", pipeline);
    binder.perSample(Handles::buffer(x), true, sizeof(int));
    binder.operation.onRange = [node](const Samples&, eagle::cpu::detail::Range range) {
        for (std::size_t i = range.begin; i < range.end; ++i) onSample(node, i);
    };
    binder.submit();
}

TEST(CpuReplay, ElementWiseNodesShareEachTile) {
    const Numbers x(Device::cpu(1), 100'000);
    const GraphPipeline pipeline(x.device());
    spy(pipeline, 0, x);
    spy(pipeline, 1, x);
    std::int64_t lead = 0;
    std::int64_t longestLead = 0;
    onSample = [&](int node, std::uint64_t) { longestLead = std::max(longestLead, lead += node == 0 ? 1 : -1); };
    pipeline.launch();
    pipeline.launch();
    EXPECT_EQ(lead, 0);
    EXPECT_GT(longestLead, 0);
    EXPECT_LE(longestLead * sizeof(int), 16'384);
}

TEST(CpuReplay, AHostFunctionIsOutsideTheParallelRegion) {
    const GraphPipeline pipeline(Device::cpu(3));
    int level = -1;
    forEach(pipeline, Add{1}, Numbers(pipeline.device(), 1'000'000));
    onHost(pipeline, [&] { level = omp_get_level(); });
    pipeline.launch();
    EXPECT_EQ(level, 0);
}

TEST(CpuReplay, AShortButSlowNodeGetsTheTeamAndMayThrow) {
    const Numbers x(Device::cpu(3), 40);
    const GraphPipeline pipeline(x.device());
    repeat(pipeline, 2, [&] { spy(pipeline, 0, x); });
    std::mutex mutex;
    std::set<std::thread::id> threads;
    onSample = [&](int, std::uint64_t) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        const std::lock_guard lock(mutex);
        threads.insert(std::this_thread::get_id());
    };
    for (int replay = 0; replay < 1000 && threads.size() < 3; ++replay) pipeline.launch();
    EXPECT_EQ(threads.size(), 3);

    onSample = [](int, std::uint64_t sample) { return sample == 39 ? throw std::domain_error("mine") : 0; };
    EXPECT_THROW(pipeline.launch(), std::domain_error);
    onSample = [&](int, std::uint64_t) { pipeline.setLogicalSize(1); };
    EXPECT_TRUE(throwsSaying({"setLogicalSize", "is running"}, [&] { pipeline.launch(); }));
    std::atomic<int> calls = 0;
    onSample = [&](int, std::uint64_t) { ++calls; };
    pipeline.launch();
    EXPECT_EQ(calls, 80);
}

}  // namespace
