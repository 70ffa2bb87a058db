// The chained launchers and the variable-driven graph.
#include <eagle/cuda.h>
#include <muda/muda.h>
#include <support/Edges.h>
#include <support/GpuCells.h>
#include <support/Throws.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <sstream>
#include <stdexcept>
#include <thread>

// nvcc takes no device lambda inside a test's body, which is a private member, so the launches are functions.
namespace {
namespace work {

using muda::ParallelFor;

ParallelFor add(ParallelFor launcher, int* cells, int n, int amount) {
    return launcher.apply(n, [=] __device__(int i) { cells[i] += amount; });
}

void add(int* cell, int amount) { add(ParallelFor(32), cell, 1, amount); }

void copy(int* to, const int* from) {
    muda::Launch(1, 1).apply([=] __device__ { *to = *from; });
}

void markThreads(muda::Launch launcher, int* cells) {
    launcher.apply([=] __device__ { cells[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x] = 1; })
        .wait();
}

void markLast(std::int64_t n, int* cell) {
    ParallelFor(1024).apply(n, [=] __device__(std::int64_t i) {
        if (i >= n - 1) *cell += 1;
    });
}

void start(muda::GraphViewer graph, bool asTail, int* status) {
    muda::Launch(1, 1).apply([=] __device__ { *status = asTail ? graph.tail_launch() : graph.fire_and_forget(); });
}

void trap() {
    muda::Launch(1, 1).kernel_name("doomed").apply([] __device__ { __trap(); }).wait();
}

void enqueueTrap() {
    muda::Launch(1, 1).apply([] __device__ { __trap(); });
}

/// A user's own launcher.
class Zero : public muda::LaunchBase<Zero> {
public:
    using LaunchBase::LaunchBase;

    Zero& apply(int* cell) {
        static_assert(std::same_as<S<int>, std::shared_ptr<int>>);
        cudaMemsetAsync(cell, 0, sizeof(int), stream());
        return pop_kernel_label();
    }

    MUDA_GENERIC cudaStream_t on() const MUDA_NOEXCEPT { return m_stream; }
};

void makeLauncherOnDevice(cudaStream_t stream, int* same) {
    muda::Launch(1, 1).apply([=] __device__ { *same = Zero(stream).on() == stream; }).wait();
}

}  // namespace work

using namespace muda;
using support::throwsSaying;

static_assert(std::is_trivially_copyable_v<GraphViewer>);
static_assert(std::is_convertible_v<eagle::cuda::Launcher&, GraphViewer>);
static_assert(!std::is_convertible_v<eagle::cuda::Launcher, GraphViewer>);
static_assert(!std::is_convertible_v<ComputeGraph, GraphViewer>);
static_assert(std::is_nothrow_constructible_v<LaunchCore, cudaStream_t>);
static_assert(std::same_as<GraphLaunch::derived_type, GraphLaunch>);
static_assert(std::is_void_v<decltype(std::declval<LaunchCore>().wait())>);
static_assert(std::same_as<decltype(std::declval<work::Zero>().wait()), work::Zero&>);

class Muda : public support::GpuCells {
protected:
    static constexpr int N = 256;

    Muda() : GpuCells(N) {}

    void SetUp() override {
        GpuCells::SetUp();
        if (cells == nullptr) return;
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaEventCreate(&event);
    }

    void TearDown() override {
        if (cells == nullptr) return;
        GpuCells::TearDown();
        cudaEventDestroy(event);
        cudaStreamDestroy(stream);
    }

    void run() {
        graph.launch(stream);
        LaunchCore::wait_stream(stream);
    }

    std::string dot() {
        std::ostringstream out;
        graph.graphviz(out);
        return out.str();
    }

    std::string edges() { return support::edgesIn(dot()); }

    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;
    ComputeGraphVarManager manager;
    ComputeGraph graph{manager};
};

TEST_F(Muda, LaunchersCoverTheirRange) {
    work::add(ParallelFor(32, stream), cells, 0, 1);
    work::add(ParallelFor(32, 0, stream), cells, 33, 2).wait();
    EXPECT_EQ(std::count(cells, cells + N, 2), 33);
    work::markThreads(Launch(dim3(2, 3), 32, stream), cells);
    EXPECT_EQ(std::count(cells, cells + N, 1), 192);
}

TEST_F(Muda, IndicesGoBeyond32Bits) {
    work::markLast((std::int64_t{1} << 32) + 5, cells);
    LaunchCore::wait_device();
    EXPECT_EQ(cells[0], 1);
}

TEST_F(Muda, NextKeepsTheStream) {
    cells[0] = 5;
    GraphLaunch first(stream);
    EXPECT_EQ(first.next(work::Zero(nullptr)).on(), stream);
    EXPECT_EQ(first.next<work::Zero>().on(), stream);
    work::add(first.next<work::Zero>().apply(cells).next<ParallelFor>(64), cells, 1, 2).wait();
    EXPECT_EQ(cells[0], 2);
    work::makeLauncherOnDevice(stream, cells + 1);
    EXPECT_EQ(cells[1], 1);
}

TEST_F(Muda, WaitingForAnEventHoldsTheStreamNotTheHost) {
    const eagle::cuda::Stream other;
    std::atomic<bool> open = false;
    GraphLaunch(other.cuda())
        .callback([&](cudaStream_t, cudaError) {
            while (!open) std::this_thread::yield();
            cells[0] = 3;
        })
        .record(event);
    GraphLaunch chain(stream);
    chain.wait(event).when(event).callback([&](cudaStream_t on, cudaError status) {
        if (on == stream && status == cudaSuccess) cells[0] *= 2;
    });
    open = true;
    LaunchCore::wait_event(event);
    chain.wait();
    EXPECT_EQ(cells[0], 6);
}

TEST_F(Muda, AWaitRethrowsACallbacksException) {
    const auto fail = [](cudaStream_t, cudaError) { throw std::logic_error("mine"); };
    EXPECT_THROW(GraphLaunch(stream).callback(fail).wait(), std::logic_error);
    GraphLaunch().callback(fail);
    EXPECT_THROW(LaunchCore::wait_device(), std::logic_error);
    graph.create_node("host") << [&] { GraphLaunch().callback(fail); };
    EXPECT_THROW(run(), std::logic_error);
    EXPECT_THROW(GraphLaunch().launch(graph).wait(), std::logic_error);
}

TEST_F(Muda, ALabelNamesOneLaunch) {
    const auto negative = [&] { work::add(ParallelFor(32), cells, -1, 1); };
    LaunchCore::kernel_name("push");
    LaunchCore::file_line("main.cu", 12);
    EXPECT_TRUE(throwsSaying({"apply \"push\" at main.cu:12", "negative: -1"}, negative));
    EXPECT_TRUE(throwsSaying({"ParallelFor::apply: "}, negative));
    work::Zero(stream).kernel_name("zero").apply(cells).wait();
    EXPECT_TRUE(throwsSaying({"ParallelFor::apply: "}, negative));
    EXPECT_TRUE(throwsSaying({"not 0"}, [&] { work::add(ParallelFor(0), cells, 1, 1); }));

    graph.create_node("add") << [&] { work::add(cells, 1); };
    GraphLaunch chain;
    chain.kernel_name("replay");
    graph.viewer();
    EXPECT_TRUE(throwsSaying({"replay", "views no graph"}, [&] { chain.launch(GraphViewer()); }));

    GraphViewer stale;
    {
        ComputeGraph gone(manager);
        gone.create_node("add") << [&] { work::add(cells, 1); };
        stale = gone.viewer();
    }
    EXPECT_TRUE(throwsSaying({"GraphLaunch::launch", "is gone"}, [&] { chain.launch(stale); }));
}

TEST_F(Muda, ProvokedByAnImpossibleShape) {
    EXPECT_TRUE(throwsSaying({"\"wide\"", "block 4096x1x1"},
                             [&] { work::markThreads(Launch(1, 4096).kernel_name("wide"), cells); }));
    graph.create_node("bad") << [](cudaStream_t on) { cudaStreamSynchronize(on); };
    EXPECT_TRUE(throwsSaying({"node \"bad\"", "cudaStreamSynchronize"}, [&] { run(); }));
}

TEST_F(Muda, ProvokedByAKernelsFault) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a fault spoils its whole process
    EXPECT_EXIT(std::_Exit(throwsSaying({"doomed"}, work::trap) ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST_F(Muda, ProvokedByAFaultInAGraphsFirstLaunch) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    graph.create_node("trap") << [] { work::enqueueTrap(); };
    LaunchCore::kernel_name("doomed");
    EXPECT_EXIT(std::_Exit(throwsSaying({"doomed"}, [&] { run(); }) ? 0 : 1), testing::ExitedWithCode(0), "");
    LaunchCore::kernel_name("");
}

TEST_F(Muda, P1EdgesFollowFromReadsAndWrites) {
    auto& x = manager.create_var<int*>("x", cells);
    auto& y = manager.create_var<int*>("y", cells + 1);
    auto& z = manager.create_var<int*>("z", cells + 2);
    graph.create_node("set") << [&] { work::add(x.eval(), 1); };
    graph.create_node("to y") << [&] { work::copy(y.eval(), x.ceval()); };
    graph.create_node("to z") << [&] { work::copy(z.eval(), x.ceval()); };
    graph.create_node("\"again\"") << [&] {
        x.ceval();
        work::add(x.eval(), 10);
    };
    EXPECT_EQ(edges(), "0>1 0>2 1>3 2>3");
    EXPECT_NE(dot().find(R"(to y\n)"), std::string::npos);
    EXPECT_NE(dot().find(R"(\"again\"\nwrites x)"), std::string::npos);
    run();
    EXPECT_EQ(std::vector(cells, cells + 3), (std::vector{11, 1, 1}));
    graph.launch_serial(stream);
    EXPECT_EQ(std::vector(cells, cells + 3), (std::vector{22, 12, 12}));
}

TEST_F(Muda, AnUpdatePatchesOnlyItsUsersInEveryGraph) {
    auto& amount = manager.create_var("amount", 1);
    int userRuns = 0;
    int otherRuns = 0;
    graph.create_node("user") << [&] { ++userRuns, work::add(cells, amount.ceval()); };
    graph.create_node("other") << [&] { ++otherRuns, work::add(cells + 1, 1); };
    ComputeGraph second(manager);
    second.create_node("user") << [&] { work::add(cells + 2, amount.ceval()); };
    const GraphViewer view = second.viewer();
    for (const int value : {1, 10, 100}) {
        amount.update(value);
        graph.launch(stream);
        graph.launch(stream);
        GraphLaunch(stream).launch(view);
    }
    LaunchCore::wait_stream(stream);
    EXPECT_EQ(std::vector(cells, cells + 3), (std::vector{222, 6, 111}));
    EXPECT_EQ(userRuns, 3);
    EXPECT_EQ(otherRuns, 1);
}

TEST_F(Muda, AnUpdateMayChangeTheWorkAndTheEdges) {
    auto& n = manager.create_var("n", 0);
    auto& x = manager.create_var("x", cells);
    graph.create_node("some") << [&] {
        if (n.ceval() > 0) work::add(ParallelFor(32), x.eval(), n.ceval(), 1);
    };
    graph.create_node("last") << [&] { work::copy(cells + N - 1, x.ceval()); };
    EXPECT_EQ(edges(), "");
    for (const int count : {0, 100, 5, 0, 1}) {
        n.update(count);
        run();
    }
    EXPECT_EQ(edges(), "0>1");
    EXPECT_EQ((std::vector{cells[0], cells[4], cells[99], cells[100], cells[N - 1]}), (std::vector{3, 2, 1, 0, 3}));
    graph.create_node("late") << [&] { work::add(x.eval(), 10); };
    run();
    EXPECT_EQ(cells[0], 14);
}

TEST_F(Muda, ANodeThatReadsAValueFollowsItsUpdates) {
    auto& amount = manager.create_var("amount", 1);
    graph.create_node("add") << [&] { work::add(cells, amount.value()); };
    run();
    amount.update(10);
    run();
    EXPECT_EQ(cells[0], 11);
}

TEST_F(Muda, CapturesRawWorkAndCallbacks) {
    auto& x = manager.create_var("x", cells);
    std::vector<int> seen;
    graph.create_node("raw") << [&](cudaStream_t on) {
        cudaMemsetAsync(x.eval(), 7, 1, on);
        GraphLaunch().callback(
            [&, cell = x.ceval()](cudaStream_t, cudaError) { seen.push_back(*cell + static_cast<int>(cell - cells)); });
    };
    for (const int offset : {0, 1, 2}) {
        x.update(cells + offset);
        graph.launch(stream);
    }
    run();
    EXPECT_EQ(seen, (std::vector{7, 8, 9, 9}));
}

TEST_F(Muda, NamesAnUnsetVariableAndRecovers) {
    auto& amount = manager.create_var<int>("amount");
    graph.create_node("first") << [&] { work::add(cells, 1); };
    graph.create_node("add") << [&] { work::add(cells + 1, amount.ceval()); };
    EXPECT_TRUE(throwsSaying({"node \"add\"", "\"amount\" is unset"}, [&] { run(); }));
    amount.update(4);
    run();
    EXPECT_EQ(std::vector(cells, cells + 2), (std::vector{1, 4}));
}

TEST_F(Muda, RefusesWhatWouldEscapeTheGraph) {
    auto& x = manager.create_var("x", cells);
    EXPECT_TRUE(throwsSaying({"\"x\"", "outside"}, [&] { x.eval(); }));
    EXPECT_TRUE(throwsSaying({"already", "\"x\""}, [&] { manager.create_var<int>("x"); }));
    const auto refuses = [&](std::string_view phrase, auto closure) {
        ComputeGraph own(manager);
        own.create_node("node") << [&] { closure(own); };
        return throwsSaying({phrase}, [&] { own.launch(); });
    };
    ComputeGraphVarManager stranger;
    EXPECT_TRUE(refuses("another manager", [&](ComputeGraph&) { stranger.create_var("y", 1).ceval(); }));
    EXPECT_TRUE(refuses("not part of", [&](ComputeGraph&) { work::add(ParallelFor(32, stream), cells, 1, 1); }));
    EXPECT_TRUE(refuses("same graph", [](ComputeGraph& own) { own.create_node("inner") << [] {}; }));
    LaunchCore::wait_device();
    EXPECT_EQ(cells[0], 0);
}

TEST_F(Muda, EventNodesAreOrderedAgainstVariables) {
    const eagle::cuda::Stream producer;
    const eagle::cuda::Event produced;
    auto& input = manager.create_var("input", produced.cuda());
    auto& output = manager.create_var("output", event);
    auto& x = manager.create_var("x", cells);
    auto& y = manager.create_var("y", cells + 1);
    graph.create_node("wait") << [&] { GraphLaunch().wait(input, x); };
    graph.create_node("copy") << [&] { work::copy(y.eval(), x.ceval()); };
    graph.create_node("record") << [&] { GraphLaunch().record(output, {&x, &y}); };
    EXPECT_EQ(edges(), "0>1 1>2");
    const eagle::cuda::Event later;
    for (cudaEvent_t done : {event, later.cuda()}) {
        const int expected = cells[0] + 300;
        output.update(done);
        for (int k = 0; k < 300; ++k) work::add(ParallelFor(32, producer.cuda()), cells, 1, 1);
        produced.record(producer);
        graph.launch(stream);
        LaunchCore::wait_event(done);
        EXPECT_EQ(cells[1], expected);
    }
    graph.launch_serial();
}

TEST_F(Muda, EventNodesTakeConstVariablesAndAnyStream) {
    const eagle::cuda::Stream producer;
    const eagle::cuda::Event produced;
    const auto& input = manager.create_var("input", produced.cuda());
    const auto& output = manager.create_var("output", event);
    const auto& x = manager.create_var("x", cells);
    graph.create_node("wait") << [&] { GraphLaunch(stream).wait(input, x); };
    graph.create_node("copy") << [&] { work::copy(cells + 1, x.ceval()); };
    graph.create_node("record") << [&] { LaunchCore(stream).record(output, x); };
    for (const bool serial : {false, true}) {
        const int expected = cells[0] + 1;
        GraphLaunch(producer.cuda())
            .callback([&](cudaStream_t, cudaError) {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                ++cells[0];
            })
            .record(produced.cuda());
        serial ? graph.launch_serial(stream) : graph.launch(stream);
        LaunchCore::wait_event(event);
        EXPECT_EQ(cells[1], expected);
    }
}

TEST_F(Muda, ViewsALauncherThatHasMoved) {
    eagle::cuda::StreamCapturer capturer;
    capturer.begin();
    work::add(ParallelFor(32), cells, N, 1);
    eagle::cuda::Graph recorded;
    recorded.addNode(capturer.end(), {}, eagle::cuda::Sizing::countArgument(1));
    eagle::cuda::Launcher first = recorded.launcher();
    const GraphViewer view = first;
    eagle::cuda::Launcher second = std::move(first);
    second.setLogicalSize(40);
    GraphLaunch(stream).launch(view).wait();
    EXPECT_EQ(std::count(cells, cells + N, 1), 40);
}

using DeviceLaunch = Muda;

TEST_F(DeviceLaunch, AKernelStartsAGraphAndSeesItsUpdates) {
    auto& amount = manager.create_var("amount", 1);
    auto& asTail = manager.create_var("asTail", false);
    ComputeGraph inner(manager, ComputeGraphFlag::DeviceLaunch);
    inner.create_node("add") << [&] { work::add(cells, amount.ceval()); };
    graph.create_node("start") << [&] { work::start(inner.viewer(), asTail.ceval(), cells + 1); };
    run();
    EXPECT_EQ(cells[0], 1);
    for (const int value : {100, 1000}) {  // with no wait between them
        amount.update(value);
        graph.launch(stream);
    }
    amount.update(10);
    run();
    EXPECT_EQ(cells[0], 1111);
    asTail.update(true);
    run();
    EXPECT_EQ(cells[0], 1121);
    EXPECT_EQ(cells[1], cudaSuccess);
    EXPECT_TRUE(throwsSaying({"keeps its shape"}, [&] { inner.create_node("more") << [] {}; }));
}

TEST_F(DeviceLaunch, ProvokedByAKernelOutsideAnyGraph) {
    ComputeGraph inner(manager, ComputeGraphFlag::DeviceLaunch);
    inner.create_node("add") << [&] { work::add(cells, 1); };
    EXPECT_TRUE(
        throwsSaying({"Launch::apply", "not supported"}, [&] { work::start(inner.viewer(), false, cells + 1); }));
}

TEST_F(DeviceLaunch, AGraphNotBuiltForItIsRefused) {
    ComputeGraph inner(manager);
    inner.create_node("add") << [&] { work::add(cells, 1); };
    graph.create_node("start") << [&] { work::start(inner.viewer(), false, cells + 1); };
    run();
    EXPECT_EQ(cells[0], 0);
    EXPECT_EQ(cells[1], cudaErrorNotSupported);

    ComputeGraph withHost(manager, ComputeGraphFlag::DeviceLaunch);
    withHost.create_node("log") << [] { GraphLaunch().callback([](cudaStream_t, cudaError) {}); };
    EXPECT_TRUE(throwsSaying({"\"log\"", "host function"}, [&] { withHost.viewer(); }));
}

}  // namespace
