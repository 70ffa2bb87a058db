// The ensemble workloads on a GPU, against a kernel with one thread a sample.
#include "MonteCarlo.h"
#include "Suite.h"

namespace {

constexpr unsigned threadsPerBlock = 128;
constexpr int chains = 8;

template <class Work> __global__ __launch_bounds__(threadsPerBlock) void threadPerSample(std::size_t n, Work work) {
    const std::size_t i = std::size_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (i < n) work(i);
}

struct Spin {
    double* result;
    int rounds;

    __device__ void operator()(std::size_t i) const {
        aether::Vec<double, chains> x;
        for (int k = 0; k < chains; ++k) x[k] = static_cast<double>(i + k);
#pragma unroll 16
        for (int round = 0; round < rounds; ++round) x = x * 0.999999 + 1e-6;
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

    bench::Peak arithmetic() const {
        constexpr int rounds = 4096;
        const eagle::Array<double> result(device, 4'000'000);
        const auto spin = [this, result] { loop(result.size(), Spin{result.data(), rounds}); };
        return {spin, double{chains} * rounds * result.size()};
    }

    bench::Peak copy() const {
        constexpr std::size_t bytes = 1'200'000'000;
        const eagle::Array<char> from(device, bytes);
        const eagle::Array<char> to(device, bytes);
        const auto move = [this, from, to] {
            check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDefault, device.stream()));
        };
        return {move, 2.0 * bytes};
    }
};

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](bool all) {
        if (!eagle::Device::best().isCuda()) {
            std::puts("No GPU: its benchmarks are skipped.");
            return;
        }
        const bench::Suite suite{Gpu{}};
        for (const bool spread : {true, false}) {
            for (const std::size_t n : {1'000, 100'000, 1'000'000, 10'000'000}) suite.oscillators(n, spread);
        }
        for (const std::size_t n : {1'000, 100'000, 1'000'000}) suite.kepler(n);
        if (all) suite.kepler(10'000'000);
        suite.axpy(100'000'000);
        suite.progress(1'000'000);
        suite.memory(100'000'000, bench::usedGpuBytes);
        bench::monteCarlo(Gpu{}, 1'000'000);
    });
}
