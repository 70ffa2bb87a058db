// The ensemble workloads on a GPU, against a kernel with one thread a sample.
#include <eagle/cuda/detail/Driver.h>

#include "Suite.h"

namespace {

constexpr unsigned threadsPerBlock = 128;
constexpr int chains = 8;

template <class Work> __global__ __launch_bounds__(threadsPerBlock) void threadPerSample(std::size_t n, Work work) {
    const std::size_t i = std::size_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (i < n) work(i);
}

template <class Real> struct Spin {
    Real* result;
    int rounds;

    __device__ void operator()(std::size_t i) const {
        aether::Vec<Real, chains> x;
        for (int k = 0; k < chains; ++k) x[k] = static_cast<Real>(i + k);
#pragma unroll 64
        for (int round = 0; round < rounds; ++round) x = x * Real(0.999999) + Real(1e-6);
        result[i] = dot(x, x);
    }
};

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct Gpu {
    eagle::Device device = eagle::Device::cuda();

    template <class Work> void loop(std::size_t n, const Work& work) const {
        threadPerSample<<<(n + threadsPerBlock - 1) / threadsPerBlock, threadsPerBlock, 0, device.stream()>>>(n, work);
        check(cudaGetLastError());
    }

    template <class Real> bench::Peak peak(bench::Instructions<Real> work) const {
        constexpr int rounds = 4096;
        const eagle::Array<Real> result(device, 4'000'000);
        const auto spin = [this, result] { loop(result.size(), Spin<Real>{result.data(), rounds}); };
        return {spin, double{chains} * rounds * result.size() / work.amount};
    }

    bench::Peak peak(bench::Traffic work) const {
        constexpr std::size_t bytes = 1'200'000'000;
        const eagle::Array<char> from(device, bytes);
        const eagle::Array<char> to(device, bytes);
        const auto move = [this, from, to] {
            check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDefault, device.stream()));
        };
        return {move, 2.0 * bytes / work.amount};
    }

    /// The most that the device's pool hands out during the run.
    double bytesTakenBy(const auto& run) const {
        const eagle::Array<char> member(device, 1);
        cudaMemPool_t pool = nullptr;
        const eagle::cuda::detail::DriverCall<decltype(cuPointerGetAttribute)> find = "cuPointerGetAttribute";
        check(find(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                   reinterpret_cast<CUdeviceptr>(member.data())));

        // These displace the device's spare blocks, which the run would take without the pool seeing it.
        for (std::size_t bytes = 2; bytes < 32; ++bytes) const eagle::Array<char> dropped(device, bytes);

        std::uint64_t before = 0;
        std::uint64_t most = 0;
        check(cudaDeviceSynchronize());
        check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &before));
        check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
        run();
        device.synchronize();
        check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
        return static_cast<double>(std::max(most, before) - before);
    }
};

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Options& options) {
        if (!eagle::Device::best().isCuda()) {
            std::fputs("No GPU: its benchmarks are skipped.\n", stderr);
            return;
        }
        const std::size_t more = options.all ? 10 : 1;
        bench::Suite<Gpu>(options).measure(
            {.oscillators = 10'000'000, .kepler = more * 1'000'000, .walks = 10'000'000, .draws = 1'000'000});
    });
}
