// Compiled by the C++ compiler alone, whether or not CUDA is on.
#include <eagle/ensemble/Ranks.h>

#include <cstdlib>
#include <thread>

#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::Device;
using support::throwsSaying;

Device bestWith(const char* setting, Device (*choose)() = Device::best<>) {
    setenv("EAGLE_DEVICE", setting, 1);
    const std::shared_ptr<void> restore(nullptr, [](void*) { unsetenv("EAGLE_DEVICE"); });
    return choose();
}

TEST(Device, BestIsTheCpuInAFileThatNvccDidNotCompile) { EXPECT_FALSE(bestWith("").isCuda()); }

TEST(Device, TheEnvironmentOverridesBest) {
    EXPECT_FALSE(bestWith("cpu").isCuda());
    for (const char* bad : {"gpu", "cuda:", "cuda:0x", "cuda:99999999999"}) {
        EXPECT_TRUE(throwsSaying({"EAGLE_DEVICE", bad, "cpu, cuda or cuda:N"}, [&] { bestWith(bad); }));
    }
    EXPECT_TRUE(throwsSaying({"Device::cuda"}, [&] { bestWith("cuda:99"); }));
}

TEST(Ranks, NameTheVariableThatHoldsABadDevice) {
    const auto ofARank = [] { return eagle::Ranks().device(); };
    EXPECT_TRUE(throwsSaying({"EAGLE_DEVICE: \"gpu\" is not a device"}, [&] { bestWith("gpu", ofARank); }));
}

TEST(Device, AMissingGpuIsNamedAndTheCpuStillWorks) {
    const char* cause = EAGLE_CUDA ? "no " : "built without CUDA";
    EXPECT_TRUE(throwsSaying({"Device::cuda", cause}, [] { Device::cuda(99); }));
    EXPECT_EQ(Array<int>(Device::cpu(), {1, 2}).download(), (std::vector{1, 2}));
}

TEST(Device, CpusDifferOnlyInTheirThreads) {
    EXPECT_EQ(Device::cpu(1), Device::cpu(3));
    EXPECT_EQ(Device::cpu(3).description(), "cpu (3 threads)");
    EXPECT_TRUE(throwsSaying({"Device::cpu", "threads is -2"}, [] { Device::cpu(-2); }));
}

TEST(Device, CountsCpuArraysThatAreNotYetWrittenAgainstItsMemory) {
    const Device cpu = Device::cpu();
    const std::size_t fifth = eagle::detail::backendOf(cpu).capacity() / 5;
    const Array<char> first(cpu, fifth);
    EXPECT_TRUE(throwsSaying({"do not fit"}, [&] { return Array<char>(cpu, 4 * fifth + 1000); }));
}

#if EAGLE_CUDA

using GpuDevice = support::GpuTest;

TEST_F(GpuDevice, RefusesABodyThatNvccDidNotCompile) {
    const Device gpu = Device::cuda();
    const Array<double> x(gpu, {1.0, 2.0});
    EXPECT_TRUE(throwsSaying({"forEach", "not compiled by nvcc"},
                             [&] { eagle::forEach(gpu, [](auto& value) { value = 0; }, x); }));
    EXPECT_EQ(x.download(), (std::vector{1.0, 2.0}));
}

TEST_F(GpuDevice, RefusesToBorrowOrdinaryHostMemory) {
    std::vector<int> host(4);
    EXPECT_TRUE(throwsSaying({"Array::borrow", "cannot be reached"},
                             [&] { Array<int>::borrow(Device::cuda(), host.data(), 4); }));
}

TEST_F(GpuDevice, SaysWhenItsMemoryIsFull) {
    const Device gpu = Device::cuda();
    std::size_t unused = 0;
    std::size_t total = 0;
    ASSERT_EQ(cudaMemGetInfo(&unused, &total), cudaSuccess);
    EXPECT_TRUE(throwsSaying({"do not fit", "cuda:0"}, [&] { return Array<char>(gpu, total); }));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_EQ(Array<int>(gpu, 1).download(), std::vector{0});
}

bool isFromAPool(const void* memory) {
    CUmemoryPool pool = nullptr;
    const eagle::cuda::detail::DriverCall<decltype(cuPointerGetAttribute)> find("cuPointerGetAttribute");
    find(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, reinterpret_cast<CUdeviceptr>(memory));
    return pool != nullptr;
}

TEST_F(GpuDevice, AllocatesWithoutAPoolAndGivesTheMemoryBack) {
    const support::WithoutPools withoutPools;
    const eagle::cuda::Stream stream;
    const Device gpu = Device::cuda(0, stream.cuda());
    const Array<int> kept(gpu, {1, 2});
    EXPECT_FALSE(isFromAPool(kept.data()));
    for (std::size_t round = 0; round < 200; ++round) {  // more sizes than it keeps spares, and each size twice
        const Array<int> array(gpu, 1 + round / 2);
        ASSERT_EQ(array.download(), std::vector(array.size(), 0));
        array.upload(std::vector(array.size(), -1));
    }
    const std::size_t capacity = eagle::detail::backendOf(gpu).capacity();
    const char* const dropped = Array<char>(gpu, std::size_t{257} << 20).data();  // more than it keeps
    EXPECT_FALSE(eagle::detail::backendOf(gpu).reaches(dropped));
    EXPECT_TRUE(throwsSaying({"do not fit", "cuda:0"}, [&] { return Array<char>(gpu, capacity); }));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_EQ(kept.download(), (std::vector{1, 2}));
}

TEST_F(GpuDevice, CallsOnItsOwnMemoryNeedNotWaitOnAnyThread) {
    const Array<int> array(Device::cuda(), 1);
    std::jthread([&] { EXPECT_FALSE(eagle::detail::backendOf(array.device()).hostSees(array.data())); }).join();
}

TEST_F(GpuDevice, ADeviceOnAnothersStreamIsThatDevice) {
    const Device gpu = Device::cuda();
    EXPECT_EQ(Device::cuda(0, gpu.stream()), gpu);
}

TEST_F(GpuDevice, ADeviceOnADefaultStreamStaysWithItsThread) {
    const Array<int> array(Device::cuda(0, nullptr), {1, 2});
    EXPECT_EQ(array.download(), (std::vector{1, 2}));
    std::jthread([&] {
        EXPECT_NE(Device::cuda(0, nullptr), array.device());
        EXPECT_TRUE(throwsSaying({"Array::download", "default stream"}, [&] { array.download(); }));
    }).join();
}

TEST_F(GpuDevice, ArraysMayOutliveTheCallersStream) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
    {
        const Array<int> array(Device::cuda(0, stream), {1, 2});
        EXPECT_EQ(array.device().stream(), stream);
        EXPECT_EQ(array.device(), Device::cuda(0, stream));
        EXPECT_NE(array.device(), Device::cuda(0));
        EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
    }
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

#endif

}  // namespace
