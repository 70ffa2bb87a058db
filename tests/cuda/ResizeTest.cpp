// Launcher::setLogicalSize on a GPU. ResizerTest.cpp covers the arithmetic.
#include "Fixture.h"

namespace {

class Resize : public GraphFixture {
protected:
    long countAt(Launcher& launcher, std::int64_t n, int wanted = 1) {
        launcher.setLogicalSize(n);
        return replayAndCount(launcher, wanted);
    }
};

TEST_F(Resize, RoundsUpToWholeBlocksByDefault) {
    graph().addNode(captureAddOne());
    Launcher launcher = graph().launcher();
    EXPECT_EQ(launcher.capacity(), N);
    for (const int n : {1, 256, 257, 0, N}) EXPECT_EQ(countAt(launcher, n), (n + 255) / 256 * 256);
}

TEST_F(Resize, C7ACountArgumentIsExactWithOneInstantiation) {
    graph().addNode(captureAddOne(), {}, Sizing::countArgument(1));
    graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addAmount, 4, 256, cells, N, 2);
    Launcher launcher = graph().launcher();
    cudaGraphExec_t exec = launcher.cuda();
    for (const int n : {N, 0, 1, N, 300, 301, 0, 0, 301}) EXPECT_EQ(countAt(launcher, n, 3), n);
    EXPECT_EQ(launcher.cuda(), exec);
}

TEST_F(Resize, QueuedLaunchesKeepTheirOwnSizes) {
    graph().addNode(captureAddOne(), {}, Sizing::countArgument(1));
    Launcher launcher = graph().launcher();
    for (int n = 0; n <= 100; ++n) {
        launcher.setLogicalSize(n);
        launcher.launch();
    }
    launcher.synchronize();
    for (int i = 0; i <= 100; ++i) EXPECT_EQ(cells[i], 100 - i);
}

TEST_F(Resize, ARefusedSizeChangesNothing) {
    graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addOne, 4, 256, cells, 1000);
    Launcher launcher = graph().launcher();
    launcher.setLogicalSize(7);
    EXPECT_TRUE(throwsSaying({"1001", "capacity of 1000"}, [&] { launcher.setLogicalSize(1001); }));
    EXPECT_TRUE(throwsSaying({"negative"}, [&] { launcher.setLogicalSize(-1); }));
    EXPECT_EQ(replayAndCount(launcher), 7);
}

TEST_F(Resize, AShorterKernelStopsAtItsOwnCount) {
    graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addOne, 1, 256, cells + N, 100);
    graph().addNode(captureAddOne(), {}, Sizing::countArgument(1));
    Launcher launcher = graph().launcher();
    EXPECT_EQ(countAt(launcher, 500), 100 + 500);
}

TEST_F(Resize, LeavesOtherWorkAsItIs) {
    int calls = 0;
    graph().addKernelNode(addOne, 1, 1, cells + 10, 1);
    graph().addKernelNode(reportShape, dim3(3, 2), 32, cells);
    graph().addKernelNode({.sizing = Sizing::fixed()}, addOne, 4, 256, cells + N, N);
    graph().addNode(capture([&] { cudaMemsetAsync(cells + 2, 9, 1, raw()); }));
    graph().addHostNode([&] { ++calls; });
    Launcher launcher = graph().launcher();
    EXPECT_EQ(launcher.capacity(), 1);
    EXPECT_EQ(countAt(launcher, 0), N);
    EXPECT_EQ(cells[0], 3);
    EXPECT_EQ(cells[2], 9);
    EXPECT_EQ(calls, 1);
}

TEST_F(Resize, SeveralKernelsNeedASizing) {
    graph().addKernelNode(addOne, 4, 256, cells + N, N);
    const NodeId pair = graph().addNode(capture([&] {
        enqueueAddOne();
        enqueueAddOne();
    }));
    graph().setName(pair, "library");
    Launcher launcher = graph().launcher();
    EXPECT_TRUE(throwsSaying({"node 1", "library", "addOne", "Sizing"}, [&] { launcher.setLogicalSize(1); }));
    EXPECT_EQ(replayAndCount(launcher), N);

    launcher.setSizing(pair, Sizing::countArgument(1));
    EXPECT_EQ(countAt(launcher, 10, 2), 10);
    launcher.setSizing(pair, Sizing::fixed());
    EXPECT_EQ(replayAndCount(launcher, 2), N);
    graph().setSizing(pair, Sizing::perThread());
    launcher = graph().launcher();
    EXPECT_EQ(countAt(launcher, 10, 2), 256);
}

TEST_F(Resize, RefusesAnArgumentThatIsNoCount) {
    const auto add = [&](int index) {
        return [this, index] {
            graph().addKernelNode({.sizing = Sizing::countArgument(index)}, oddCounts, 1, 1, cells, 1, 1);
        };
    };
    EXPECT_TRUE(throwsSaying({"argument 0", "oddCounts", "int*"}, add(0)));
    EXPECT_TRUE(throwsSaying({"2 bytes"}, add(1)));
    EXPECT_TRUE(throwsSaying({"float"}, add(2)));
    EXPECT_TRUE(throwsSaying({"has 3 arguments"}, add(3)));
    EXPECT_TRUE(throwsSaying({"no kernel"}, [&] { graph().addNode(capture([] {}), {}, Sizing::countArgument(0)); }));
    EXPECT_TRUE(throwsSaying({"recorded as -1"}, [&] {
        graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addOne, 1, 1, cells, -1);
    }));
    EXPECT_EQ(replayAndCount(graph().launcher(), 0), 2 * N);
}

TEST_F(Resize, KeepsSwitchesAndArguments) {
    const NodeId node = graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addAmount, 4, 256, cells, N, 1);
    Launcher launcher = graph().launcher();
    launcher.setEnabled(node, false);
    EXPECT_EQ(countAt(launcher, 0), 0);
    EXPECT_EQ(countAt(launcher, 9), 0);
    launcher.setArguments(node, cells, std::int64_t{N}, 5);
    launcher.setEnabled(node, true);
    EXPECT_EQ(replayAndCount(launcher, 5), 9);
    launcher.setLogicalSize(0);
    launcher.setEnabled(node, false);
    launcher.setEnabled(node, true);
    EXPECT_EQ(replayAndCount(launcher, 5), 0);
    EXPECT_EQ(countAt(launcher, 700, 5), 700);
}

TEST_F(Resize, FollowsSamplesPerBlockAndStrides) {
    graph().addKernelNode({.sizing = Sizing::samplesPerBlock(4)}, addOnePerBlock, N / 4, 32, cells, 4, N);
    graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addOneStriding, 2, 32, cells + N, N);
    Launcher launcher = graph().launcher();
    EXPECT_EQ(countAt(launcher, 501), 504 + 501);
}

TEST_F(Resize, ComputesBlocksAnew) {
    graph().addKernelNode({.sizing = Sizing::computedBlocks()}, reportShape, 4096, 256, cells);
    Launcher launcher = graph().launcher();
    for (const int n : {1, 5000, 1'000'000}) {
        countAt(launcher, n);
        EXPECT_EQ((Blocks{unsigned(cells[0]), unsigned(cells[1])}), computeBlocks(n));
    }
}

TEST_F(Resize, KeepsWholeClusters) {
    int supported = 0;
    cudaDeviceGetAttribute(&supported, cudaDevAttrClusterLaunch, 0);
    if (supported == 0) GTEST_SKIP() << "this GPU has no clusters";
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {4, 1, 1};
    const cudaLaunchConfig_t config{16, 32, 0, raw(), &cluster, 1};
    void* argument = static_cast<void*>(&cells);
    graph().addNode(capture([&] { cudaLaunchKernelExC(&config, reinterpret_cast<void*>(reportShape), &argument); }));
    Launcher launcher = graph().launcher();
    countAt(launcher, 5L * 32);
    EXPECT_EQ(cells[0], 8);
}

TEST_F(Resize, HandlesALaunchThroughTheDriver) {
    cudaFunction_t function = nullptr;
    ASSERT_EQ(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(addOne)), cudaSuccess);
    struct {
        int* values;
        int n;
    } packed{cells, N};
    std::size_t bytes = sizeof(int*) + sizeof(int);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's keys
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, nullptr};
    const detail::DriverCall<decltype(cuLaunchKernel)> launch("cuLaunchKernel");
    const CapturedGraph work =
        capture([&] { launch(function, 4U, 1U, 1U, 256U, 1U, 1U, 0U, raw(), nullptr, extra.data()); });
    graph().addNode(work, {}, Sizing::countArgument(1));
    graph().addNode(work);
    Launcher launcher = graph().launcher();
    EXPECT_EQ(countAt(launcher, 77, 2), 77);
    EXPECT_EQ(replayAndCount(launcher), 256 - 77);
}

// With no signature to go by, the end of the arguments is found by a driver call that fails.
TEST_F(Resize, ProvokedByAnUnmangledKernel) {
    graph().addKernelNode({.sizing = Sizing::countArgument(1)}, addOneUnmangled, 4, 256, cells, N);
    Launcher launcher = graph().launcher();
    EXPECT_EQ(countAt(launcher, 77), 77);
}

TEST_F(Resize, AKernelThatDoesNotChangeNeedsNoUpdate) {
    const CapturedGraph work = captureAddOne();
    // With no instantiation behind it, this kernel could not be patched at all.
    detail::LiveKernel kernel(nullptr, detail::nodesOf(work.cuda()).front(), Sizing::perThread(), "test");
    EXPECT_FALSE(kernel.want(N, true));
    EXPECT_FALSE(kernel.want(N - 255, true));
    EXPECT_TRUE(kernel.want(N - 256, true));
}

}  // namespace
