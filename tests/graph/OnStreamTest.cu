// A pipeline with the user's own GPU work in it, and beside other CUDA code.
#include <thread>

#include "Bodies.h"

namespace {

using namespace bodies;
using eagle::Device;
using eagle::GraphPipeline;
using eagle::Scalar;
using std::vector;
using support::throwsSaying;
using OnStream = support::GpuTest;

__global__ void scale(int* values, const std::size_t* count, int factor) {
    if (threadIdx.x < *count) values[threadIdx.x] *= factor;
}

/// Raises its flag, and gives the other kernel about a second to raise its own.
__global__ void meet(volatile int* mine, const volatile int* theirs, int* met) {
    *mine = 1;
    for (const long long start = clock64(); *theirs == 0 && clock64() - start < 2'000'000'000;) {
    }
    *met = *theirs;
}

TEST_F(OnStream, OwnWorkIsOrderedSizedLoopedAndSwitched) {
    const Device device = Device::cuda();
    const Numbers x(device, {1, 1, 1});
    const Numbers saved(device, 3);
    const GraphPipeline pipeline(device);
    for (const eagle::Target& target : vector<eagle::Target>{device, pipeline.named("own")}) {
        const Scalar<std::size_t> count = logicalSize(target, x);
        const auto work = [&](cudaStream_t stream) {
            scale<<<1, 32, 0, stream>>>(x.data(), count.data(), 2);
            cudaMemcpyAsync(saved.data(), x.data(), 3 * sizeof(int), cudaMemcpyDeviceToDevice, stream);
        };
        repeat(target, 2, [&] { onStream(target, work, x, saved, count); });
    }
    repeat(pipeline, 1, [&] {
        onStream(pipeline.named("clear"), [&](cudaStream_t s) { cudaMemsetAsync(x.data(), 0, sizeof(int), s); }, x);
    });
    forEach(pipeline, Add{1}, x);
    EXPECT_EQ(saved.download(), (vector{4, 4, 4}));

    pipeline.setLogicalSize(2);
    pipeline.launch();
    EXPECT_EQ(saved.download(), (vector{16, 16, 4}));
    pipeline.setEnabled("clear", false);
    pipeline.launch();
    pipeline.setEnabled("own", false);
    pipeline.launch();
    EXPECT_EQ(x.download(), (vector{6, 70, 4}));
}

__global__ void addLate(int* value) {
    for (const long long start = clock64(); clock64() - start < 200'000;) {
    }
    ++*value;
}

TEST_F(OnStream, ACopyOrAFillThatIsOffStillKeepsItsNeighboursInOrder) {
    const Device device = Device::cuda();
    const std::size_t n = 100'001;
    const Numbers x(device, n);
    const Numbers other(device, n);
    const eagle::HostArray<int> host(device, n);
    using Work = std::function<void(cudaStream_t)>;
    const Work slow = [&](cudaStream_t s) { addLate<<<1, 1, 0, s>>>(x.data()); };
    vector<Work> works;
    for (const std::size_t bytes : {std::size_t{4}, std::size_t{421}, n * sizeof(int)}) {
        for (int* to : {x.data(), host.data()}) {
            works.emplace_back([=](cudaStream_t s) { cudaMemsetAsync(to, 7, bytes, s); });
            works.emplace_back([=](cudaStream_t s) { cudaMemcpyAsync(to, other.data(), bytes, cudaMemcpyDefault, s); });
        }
    }
    const auto check = [&](const std::function<void()>& replay) {
        for (int round = 0; round < 3; ++round) {
            fill(device, x, 5);
            host[0] = -1;
            replay();
            EXPECT_EQ(x.download()[0], 19);  // 5, 6, and 3 * 6 + 1
            EXPECT_EQ(host[0], -1);
        }
    };
    const auto mix = [&](const eagle::Target& target) { forEach(target, Mix{}, x, eagle::local(1)); };

    for (const Work& work : works) {
        SCOPED_TRACE(&work - works.data());
        for (const bool looped : {false, true}) {
            const GraphPipeline pipeline(device);
            const auto calls = [&] {
                onStream(pipeline, slow, x);
                onStream(pipeline.named("off"), work, x, host);
                mix(pipeline);
            };
            looped ? repeat(pipeline, 1, calls) : calls();
            pipeline.launch();
            pipeline.setEnabled("off", false);
            pipeline.synchronize();
            check([&] { pipeline.launch(); });
        }

        eagle::cuda::Graph graph;
        graph.stream(device.stream());
        vector<eagle::cuda::NodeId> ids;
        for (const Work& each : {slow, work, Work([&](cudaStream_t) { mix(device); })}) {
            eagle::cuda::StreamCapturer capturer(device.stream());
            capturer.begin();
            each(device.stream());
            ids.push_back(graph.addNode(capturer.end()));
        }
        eagle::cuda::Launcher launcher = graph.launcher();
        launcher.setEnabled(ids[1], false);
        check([&] { launcher.launch(); });
    }
}

TEST_F(OnStream, KernelsThatStartEarlyKeepTheirOrderOnOrOff) {
    const Numbers x(Device::cuda(), 1);
    const GraphPipeline pipeline(x.device());
    onStream(pipeline, [&](cudaStream_t s) { addLate<<<1, 1, 0, s>>>(x.data()); }, x);
    for (const char* name : {"middle", "middle", "middle", "", ""})
        forEach(pipeline.named(name), Mix{}, x, eagle::local(1));
    for (int replay = 0; replay < 20; ++replay) {
        x.upload({0});
        pipeline.setEnabled("middle", replay % 2 == 0);
        pipeline.launch();
        EXPECT_EQ(x.download()[0], replay % 2 == 0 ? 364 : 13);
    }
}

TEST_F(OnStream, IndependentBranchesOverlap) {
    const Device device = Device::cuda();
    const Numbers flags(device, 2);
    const vector<Numbers> met{{device, 1}, {device, 1}};
    const GraphPipeline pipeline(device);
    for (const int k : {0, 1}) {
        const auto work = [&](cudaStream_t s) {
            meet<<<1, 1, 0, s>>>(flags.data() + k, flags.data() + 1 - k, met[k].data());
        };
        onStream(pipeline, work, met[k]);
    }
    pipeline.launch();
    EXPECT_EQ(met[0].download()[0] + met[1].download()[0], 2);
}

TEST_F(OnStream, WorkThatCannotBeRecordedIsRefusedByName) {
    const Device device = Device::cuda();
    const Numbers x(device, 1);
    const GraphPipeline pipeline(device);
    const auto refused = [&](std::string_view cause, const std::function<void(cudaStream_t)>& work) {
        return throwsSaying({"onStream \"mine\"", cause}, [&] { onStream(pipeline.named("mine"), work, x); });
    };
    EXPECT_TRUE(refused("queued nothing", [](cudaStream_t) {}));
    EXPECT_TRUE(refused("cudaStreamSynchronize", [](cudaStream_t s) { cudaStreamSynchronize(s); }));
    EXPECT_TRUE(refused("cudaError", [](cudaStream_t s) { scale<<<1, 5000, 0, s>>>(nullptr, nullptr, 0); }));
    EXPECT_TRUE(refused("workspace", [](cudaStream_t s) {
        void* memory = nullptr;
        cudaMallocAsync(&memory, 8, s);
        cudaFreeAsync(memory, s);
    }));
    EXPECT_TRUE(throwsSaying({"has no stream"}, [] { onStream(Device::cpu(), [](cudaStream_t) {}); }));
    EXPECT_TRUE(throwsSaying({"the target is on cpu"}, [&] { pipeline.launch(Device::cpu()); }));
    forEach(pipeline, Add{1}, x);
    pipeline.launch();
    EXPECT_EQ(x.download()[0], 1);
}

TEST_F(OnStream, ALaunchDuringACaptureIsRefusedAndTheCaptureSurvives) {
    const Device device = Device::cuda();
    const Numbers x(device, 1);
    const GraphPipeline pipeline(device);
    forEach(pipeline, Add{1}, x);
    eagle::cuda::StreamCapturer capturer(device.stream());
    capturer.begin();
    forEach(device, Add{10}, x);
    EXPECT_TRUE(throwsSaying({"GraphPipeline::launch", "being captured"}, [&] { pipeline.launch(); }));
    eagle::cuda::Graph graph;
    graph.stream(device.stream());
    graph.addNode(capturer.end());
    graph.launcher().launch();
    pipeline.launch();
    EXPECT_EQ(x.download()[0], 11);
}

void freeWhileABodyIsCaptured() {
    const eagle::cuda::Stream stream;
    const Device device = Device::cuda(0, stream.cuda());
    const Numbers x(device, 1);
    const Scalar<int> yes(device, 1);
    const std::size_t n = std::size_t{70} << 20;  // too large to be kept as a spare
    vector<Numbers> victims{Numbers(device, n), Numbers(device, n), Numbers(device, n)};
    const auto drop = [&] {
        if (!victims.empty()) victims.pop_back();
    };

    const GraphPipeline pipeline(device);
    repeat(pipeline, 3, [&] {
        ifThen(pipeline, yes, [&] {
            onStream(pipeline, [&](cudaStream_t s) { drop(), addLate<<<1, 1, 0, s>>>(x.data()); }, x);
            // Only an operation's own function runs while the conditional node's body is being captured.
            eagle::detail::Binder binder("dropping", pipeline);
            binder.operation.barrier = true;
            binder.operation.onGpu = [&](const eagle::detail::GpuCall& call) {
                addLate<<<1, 1, 0, call.stream>>>(x.data());
                drop();
                std::jthread(drop).join();
            };
            binder.submit();
        });
    });
    pipeline.launch();
    EXPECT_TRUE(victims.empty());
    const Numbers junk(device, vector(1000, -7));
    pipeline.launch();
    EXPECT_EQ(x.download()[0], 12);
}

TEST_F(OnStream, MemoryMayBeFreedWhileAConditionalBodyIsCaptured) {
    freeWhileABodyIsCaptured();
    const support::WithoutPools withoutPools;
    freeWhileABodyIsCaptured();
}

TEST_F(OnStream, TheCaptureOfABlockingStreamSurvivesADeviceOnTheLegacyOne) {
    const Device device = Device::cuda(0, cudaStreamLegacy);
    const Numbers x(device, 1);
    std::optional<Numbers> dropped(std::in_place, device, std::size_t{5} << 20);
    forEach(device, Add{1}, x);
    cudaStream_t blocking = nullptr;
    ASSERT_EQ(cudaStreamCreate(&blocking), cudaSuccess);
    ASSERT_EQ(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal), cudaSuccess);
    std::jthread([&] {
        static_cast<eagle::detail::CudaBackend<>&>(eagle::detail::backendOf(device)).awaitFromAside();
        dropped.reset();
        EXPECT_TRUE(throwsSaying({"cudaErrorStreamCaptureImplicit"}, [&] { forEach(device, Add{10}, x); }));
    }).join();
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(blocking, &graph), cudaSuccess);
    const eagle::cuda::CapturedGraph owner(graph);
    EXPECT_EQ(cudaStreamDestroy(blocking), cudaSuccess);
    EXPECT_EQ(x.download()[0], 1);
}

TEST_F(OnStream, TheHostSeesBorrowedManagedOrPinnedMemoryAsSoonAsACallReturns) {
    const Device device = Device::cuda();
    for (const bool managed : {false, true}) {
        int* memory = nullptr;
        ASSERT_EQ(managed ? cudaMallocManaged(&memory, sizeof(int)) : cudaMallocHost(&memory, sizeof(int)),
                  cudaSuccess);
        const std::shared_ptr<void> owner(memory, managed ? cudaFree : cudaFreeHost);
        const Numbers x = Numbers::borrow(device, memory, 1);
        const auto slowlyAdd20 = [&](cudaStream_t s) {
            for (int k = 0; k < 20; ++k) addLate<<<1, 1, 0, s>>>(memory);
        };
        x.upload({100});
        EXPECT_EQ(*memory, 100);
        onStream(device, slowlyAdd20, x);
        EXPECT_EQ(*memory, 120);

        const GraphPipeline pipeline(device);
        repeat(pipeline, 2, [&] { onStream(pipeline, slowlyAdd20, x); });
        pipeline.launch();
        EXPECT_EQ(*memory, 160);
    }
}

// A runtime call on such a thread would open a context on GPU 0, whichever GPU the device is.
TEST_F(OnStream, AThreadWithNoContextIsLeftWithNone) {
    const auto contextOfThisThread = [] {
        CUcontext context = nullptr;
        EXPECT_EQ(eagle::cuda::detail::Driver::get().getContext(&context), cudaSuccess);
        return context;
    };
    std::jthread([&] {
        {
            const Device device = Device::cuda();
            ASSERT_EQ(contextOfThisThread(), nullptr);
            const Numbers x(device, {1});
            const eagle::HostArray<int> host(device, 1);
            runUntilDone(device, RoundUp{}, {.progress = eagle::Progress()}, x);
            ASSERT_EQ(contextOfThisThread(), nullptr);

            const GraphPipeline pipeline(device);
            repeat(pipeline, 2,
                   [&] { onStream(pipeline, [&](cudaStream_t s) { addLate<<<1, 1, 0, s>>>(x.data()); }, x); });
            forEach(pipeline.named("off"), Add{100}, x);
            copy(pipeline, x, host);
            pipeline.launch();
            pipeline.setEnabled("off", false);
            pipeline.launch();
            pipeline.synchronize();
            EXPECT_EQ(host[0], 112);
            ASSERT_EQ(contextOfThisThread(), nullptr);
        }
        EXPECT_EQ(contextOfThisThread(), nullptr);
    }).join();
}

TEST_F(OnStream, ThreadsRecordAndReplayOnOneDevice) {
    vector<std::jthread> threads;
    for (int k = 1; k <= 4; ++k) {
        threads.emplace_back([k] {
            for (int round = 0; round < 20; ++round) {
                const Numbers x(Device::cuda(), 5000);
                const eagle::HostArray<int> host(x.device(), 5000);
                const GraphPipeline pipeline(x.device());
                repeat(pipeline, 3, [&] { forEach(pipeline, Add{k}, x); });
                copy(pipeline, x, host);
                pipeline.launch();
                pipeline.synchronize();
                EXPECT_EQ(host[4999], 3 * k);
            }
        });
    }
}

TEST_F(OnStream, AHostFunctionGoesOnceItsPipelineAndLaunchesHave) {
    const Device device = Device::cuda();
    const auto calls = std::make_shared<int>(0);
    {
        const GraphPipeline pipeline(device);
        onHost(pipeline, [calls, held = Numbers(device, 1)] { ++*calls; });
        for (int replay = 0; replay < 5; ++replay) pipeline.launch();
    }
    device.synchronize();
    EXPECT_EQ(*calls, 5);
    for (int tries = 0; tries < 10'000 && calls.use_count() > 1; ++tries) {  // CUDA lets go on a thread of its own
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_EQ(calls.use_count(), 1);
}

}  // namespace
