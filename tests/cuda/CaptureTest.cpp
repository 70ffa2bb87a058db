// Streams, events, capture, and the faults around them.
#include <malloc.h>

#include <stdexcept>
#include <vector>

#include "Fixture.h"

namespace {

template <class T>
concept MoveOnly = std::movable<T> && !std::copy_constructible<T>;
static_assert(MoveOnly<Stream> && MoveOnly<Event> && MoveOnly<CapturedGraph> && MoveOnly<Graph> && MoveOnly<Launcher>);
static_assert(std::convertible_to<CapturedGraph, cudaGraph_t> && !std::convertible_to<CapturedGraph&, cudaGraph_t>);

class Capture : public GraphFixture {
protected:
    void expectRecordsAndReplays() {
        EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
        Graph fresh;
        fresh.stream(stream());
        fresh.addNode(captureAddOne());
        EXPECT_EQ(replayAndCount(fresh.launcher()), N);
    }
};

TEST_F(Capture, RunsNothingUntilReplayed) {
    graph().addNode(captureAddOne());
    const Launcher launcher = graph().launcher();
    stream().synchronize();
    EXPECT_EQ(cells[0], 0);
    for (int replay = 0; replay < 10; ++replay) launcher.launch();
    launcher.synchronize();
    EXPECT_EQ(std::count(cells, cells + N, 10), N);
}

TEST_F(Capture, ARawHandleStaysTheCallers) {
    cudaGraph_t handle = captureAddOne();
    graph().addNode(handle);
    graph().addNode(handle);
    EXPECT_EQ(cudaGraphDestroy(handle), cudaSuccess);
    EXPECT_EQ(replayAndCount(graph().launcher(), 2), N);
}

TEST_F(Capture, StreamZeroIsTheThreadsOwn) {
    StreamCapturer capturer(nullptr);
    capturer.begin();
    launchOn(nullptr, addOne, 4, 256, cells, N);
    Graph onDefault;
    onDefault.addNode(capturer.end());
    EXPECT_EQ(replayAndCount(onDefault.launcher()), N);
    EXPECT_EQ(Stream(nullptr).cuda(), cudaStreamPerThread);
}

TEST_F(Capture, ForksAndJoins) {
    const Stream side;
    const Event fork;
    const Event join;
    graph().addNode(capture([&] {
        enqueueAddOne();
        fork.record(stream());
        side.waitFor(fork);
        launchOn(side.cuda(), multiply, 4, 256, cells, 5);
        join.record(side);
        stream().waitFor(join);
        enqueueAddOne();
    }));
    EXPECT_EQ(replayAndCount(graph().launcher(), 6), N);
}

TEST_F(Capture, C1ProvokedByAForkThatIsNotJoined) {
    const Stream side;
    const Event fork;
    EXPECT_TRUE(throwsSaying({"not joined"}, [&] {
        capture([&] {
            fork.record(stream());
            side.waitFor(fork);
            launchOn(side.cuda(), addOne, 4, 256, cells, N);
        });
    }));
    expectRecordsAndReplays();
}

TEST_F(Capture, RefusesCallsOutOfOrder) {
    StreamCapturer capturer(stream());
    EXPECT_TRUE(throwsSaying({"begin()"}, [&] { (void)capturer.end(); }));
    capturer.begin();
    EXPECT_TRUE(throwsSaying({"already"}, [&] { capturer.begin(); }));
    EXPECT_TRUE(throwsSaying({"already"}, [&] { StreamCapturer(stream()).begin(); }));
    EXPECT_TRUE(capturer.end());
}

TEST_F(Capture, C1AnExceptionEndsTheCapture) {
    EXPECT_THROW(capture([&] {
                     enqueueAddOne();
                     throw std::logic_error("mine");
                 }),
                 std::logic_error);
    expectRecordsAndReplays();
}

TEST_F(Capture, C1TheLibrarysOwnSynchronizeIsRefused) {
    EXPECT_TRUE(throwsSaying({"Stream::synchronize", "captured"}, [&] { capture([&] { stream().synchronize(); }); }));
    expectRecordsAndReplays();
}

TEST_F(Capture, C1ProvokedByAForbiddenCall) {
    void* memory = nullptr;
    EXPECT_TRUE(throwsSaying({"cudaMalloc", "cudaErrorStreamCaptureUnsupported"},
                             [&] { capture([&] { cudaMalloc(&memory, 8); }); }));
    expectRecordsAndReplays();
    EXPECT_TRUE(throwsSaying({"cudaStreamSynchronize"}, [&] {
        capture([&] {
            cudaStreamSynchronize(raw());
            enqueueAddOne();
        });
    }));
    expectRecordsAndReplays();
}

TEST_F(Capture, C1ProvokedByAFailedLaunch) {
    EXPECT_TRUE(throwsSaying({"a call failed", "invalid"},
                             [&] { capture([&] { launchOn(raw(), addOne, 1, 4096, cells, N); }); }));
    expectRecordsAndReplays();
}

TEST_F(Capture, C2SurvivesDestructionOnAnyThread) {
    struct Victims {
        Stream stream;
        Event event;
        Graph graph;
        std::optional<Launcher> launcher;
    };
    const auto make = [&] {
        auto victims = std::make_unique<Victims>();
        void* memory = nullptr;
        cudaMalloc(&memory, 64);
        victims->graph.addNode(captureAddOne());
        victims->graph.addHostNode([owned = std::shared_ptr<void>(memory, cudaFree)] {});
        victims->launcher = victims->graph.launcher();
        return victims;
    };
    auto here = make();
    auto there = make();
    graph().addNode(capture([&] {
        enqueueAddOne();
        here.reset();
        std::thread([&] { there.reset(); }).join();
        Graph().launcher().synchronize();
        enqueueAddOne();
    }));
    EXPECT_EQ(replayAndCount(graph().launcher(), 2), N);
}

TEST_F(Capture, C5ProvokedByALaunchOnACapturedStream) {
    graph().addNode(captureAddOne());
    const Launcher launcher = graph().launcher();
    StreamCapturer capturer(stream());
    capturer.begin();
    EXPECT_TRUE(throwsSaying({"Launcher::launch", "being captured"}, [&] { launcher.launch(); }));
    EXPECT_TRUE(throwsSaying({"a graph was launched"}, [&] { (void)capturer.end(); }));
    EXPECT_EQ(replayAndCount(launcher), N);
    expectRecordsAndReplays();
}

TEST_F(Capture, C6FourThreadsRecordWhileAFifthAllocates) {
    constexpr int rounds = 25;
    std::atomic<bool> done = false;
    std::thread allocator([&] {
        const std::vector<int> host(N);
        while (!done) {
            void* memory = nullptr;
            EXPECT_EQ(cudaMalloc(&memory, sizeof(int) * N), cudaSuccess);
            EXPECT_EQ(cudaMemcpy(memory, host.data(), sizeof(int) * N, cudaMemcpyHostToDevice), cudaSuccess);
            EXPECT_EQ(cudaFree(memory), cudaSuccess);
        }
    });
    std::vector<std::thread> recorders;
    recorders.reserve(4);
    for (long quarter = 0; quarter < 4; ++quarter) {
        recorders.emplace_back([this, quarter] {
            const Stream own = quarter % 2 == 0 ? Stream() : Stream(nullptr);
            for (int round = 0; round < rounds; ++round) {
                StreamCapturer capturer(own);
                capturer.begin();
                launchOn(own.cuda(), addOne, 1, 256, cells + quarter * 256, 256);
                Graph mine;
                mine.stream(own);
                mine.addNode(capturer.end());
                mine.launcher().launch();
                own.synchronize();
            }
        });
    }
    for (std::thread& recorder : recorders) recorder.join();
    done = true;
    allocator.join();
    EXPECT_EQ(std::count(cells, cells + N, rounds), N);
}

TEST_F(Capture, C8MemoryStaysFlat) {
    const auto closures = std::make_shared<int>();
    const auto cycle = [&](int times) {
        for (int k = 0; k < times; ++k) {
            Graph fresh;
            fresh.stream(stream());
            fresh.addNode(captureAddOne(), {}, Sizing::countArgument(1));
            fresh.addHostNode([closures] {});
            const Launcher launcher = fresh.launcher();
            launcher.launch();
            launcher.synchronize();
        }
        std::size_t available = 0;
        std::size_t total = 0;
        cudaMemGetInfo(&available, &total);
        return std::pair(mallinfo2().uordblks, total - available);
    };
    const auto [hostBefore, deviceBefore] = cycle(100);
    const auto [hostAfter, deviceAfter] = cycle(1000);
    EXPECT_LE(hostAfter, hostBefore + 64'000);  // 64 bytes a cycle: less than any one object of a cycle
    EXPECT_LE(deviceAfter, deviceBefore);
    EXPECT_EQ(closures.use_count(), 1);
    EXPECT_EQ(cells[0], 1100);
}

TEST(C9, ProvokedWithoutADriverOrAGpu) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, in which CUDA has not started
    const auto withoutGpu = [] {
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
        const auto saysWhich = [](auto action) {
            return throwsSaying({"no NVIDIA driver"}, action) || throwsSaying({"no GPU"}, action);
        };
        const bool all = saysWhich([] { Stream(); }) && saysWhich([] { Event(); }) && saysWhich([] { Graph(); }) &&
                         saysWhich([] { StreamCapturer().begin(); }) && saysWhich([] { computeBlocks(1); });
        std::exit(all ? 0 : 1);
    };
    EXPECT_EXIT(withoutGpu(), testing::ExitedWithCode(0), "");
}

TEST_F(Capture, C9ProvokedByAKernelForAnotherGpu) {
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, 0);
    if (gpu.major == 7) GTEST_SKIP() << "the foreign kernel is built for this very GPU";
    EXPECT_TRUE(throwsSaying({"no code for this GPU"}, [&] { graph().addKernelNode(foreignKernel, 1, 1); }));
    EXPECT_TRUE(
        throwsSaying({"no code for this GPU"}, [&] { capture([&] { launchOn(raw(), foreignKernel, 1, 1); }); }));
    expectRecordsAndReplays();
}

TEST_F(Capture, C9ProvokedByExhaustedMemory) {
    void* memory = nullptr;
    EXPECT_TRUE(throwsSaying({"out of GPU memory"}, [&] { detail::check(cudaMalloc(&memory, 1ULL << 46), "test"); }));
    expectRecordsAndReplays();
}

using Streams = GraphFixture;

TEST_F(Streams, AnEventOrdersTwoStreams) {
    const Stream other;
    const Event start;
    const Event ready;
    std::atomic<bool> open = false;
    start.record(stream());
    HostCallback([&] {
        await([&] { return open.load(); });
        cells[0] = 3;
    }).enqueue(stream());
    ready.record(stream());
    other.waitFor(ready);
    HostCallback([&] { cells[0] *= 2; }).enqueue(other);
    open = true;
    other.synchronize();
    EXPECT_EQ(cells[0], 6);
    EXPECT_GE(ready.millisecondsSince(start), 0);
}

TEST_F(Streams, ProvokedByTimingAnEventNeverRecorded) {
    EXPECT_TRUE(throwsSaying({"both events recorded"}, [] { Event().millisecondsSince(Event()); }));
}

// NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
TEST_F(Streams, AMovedFromOwnerIsRefused) {
    Stream first;
    cudaStream_t handle = first.cuda();
    const Stream second = std::move(first);
    EXPECT_EQ(second.cuda(), handle);
    EXPECT_TRUE(throwsSaying({"moved from"}, [&] { first.synchronize(); }));
    EXPECT_TRUE(throwsSaying({"moved from"}, [&] { Event().record(first); }));

    Launcher launcher = graph().launcher();
    const Launcher taker = std::move(launcher);
    EXPECT_TRUE(throwsSaying({"moved from"}, [&] { launcher.launch(); }));
    EXPECT_TRUE(throwsSaying({"moved from"}, [&] { launcher.setLogicalSize(1); }));

    CapturedGraph work = captureAddOne();
    graph().addNode(std::move(work));
    EXPECT_TRUE(throwsSaying({"moved from"}, [&] { graph().addNode(work); }));
}
// NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)

TEST_F(Streams, ACallbackRunsOnceAndItsExceptionIsRethrownOnce) {
    const auto calls = std::make_shared<int>(0);
    HostCallback([calls, moveOnly = Event()] {
        ++*calls;
        throw std::logic_error("mine");
    }).enqueue(stream());
    EXPECT_NO_THROW(Stream().synchronize());
    EXPECT_THROW(stream().synchronize(), std::logic_error);
    EXPECT_NO_THROW(stream().synchronize());
    EXPECT_EQ(*calls, 1);
    EXPECT_EQ(calls.use_count(), 1);
    EXPECT_TRUE(throwsSaying({"empty"}, [] { HostCallback(std::function<void()>{}); }));
}

}  // namespace
