// What a plain program has in the library's place: cuRAND's Philox and a thread a sample on a GPU, and on a CPU
// xoshiro256+ in a threaded scalar loop.
#pragma once

#include <eagle/eagle.h>
#include <omp.h>

#include <bit>
#ifdef __CUDACC__
#include <curand_kernel.h>
#endif

namespace bench {

class PlainXoshiro {
public:
    explicit PlainXoshiro(std::uint64_t seed) {
        for (std::uint64_t& word : s_) {  // SplitMix64
            word = seed += 0x9E3779B97F4A7C15;
            word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
            word = (word ^ word >> 27) * 0x94D049BB133111EB;
            word ^= word >> 31;
        }
    }

    /// Above 0, and up to 1.
    double uniform() {
        const std::uint64_t bits = s_[0] + s_[3];
        s_ = {s_[0] ^ s_[1] ^ s_[3], s_[0] ^ s_[1] ^ s_[2], s_[0] ^ s_[2] ^ s_[1] << 17, std::rotl(s_[1] ^ s_[3], 45)};
        return static_cast<double>(static_cast<std::int64_t>(bits >> 11) + 1) * 0x1p-53;
    }

    /// Marsaglia's polar method.
    eagle::Vec<double, 2> normals() {
        for (;;) {
            const double x = 2 * uniform() - 1;
            const double y = 2 * uniform() - 1;
            const double square = x * x + y * y;
            if (square < 1 && square > 0) return std::sqrt(-2 * std::log(square) / square) * eagle::Vec{x, y};
        }
    }

private:
    std::array<std::uint64_t, 4> s_{};
};

#ifdef __CUDACC__
struct Curand {
    curandStatePhilox4_32_10_t state;

    __device__ double uniform() { return curand_uniform_double(&state); }

    __device__ eagle::Vec<double, 2> normals() {
        const double2 pair = curand_normal2_double(&state);
        return {pair.x, pair.y};
    }
};

template <class Work> __global__ __launch_bounds__(128) void threadPerSample(std::size_t n, Work work, double* sums) {
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Curand random;
    curand_init(1, i, 0, &random.state);
    work(i, random, [sums](int bin, double value) { atomicAdd(sums + bin, value); });
}
#endif

/// Calls `work(i, random, add)` for each sample. A CPU thread has one generator, and sums of its own.
template <class Work> void runPlainly(std::size_t n, const Work& work, const eagle::Array<double>& sums) {
#ifdef __CUDACC__
    if (sums.device().isCuda()) {
        threadPerSample<<<(n + 127) / 128, 128, 0, sums.device().stream()>>>(n, work, sums.data());
        return;
    }
#endif
#pragma omp parallel
    {
        PlainXoshiro random(std::uint64_t{1000} * omp_get_thread_num() + 1);
        std::vector<double> own(sums.size());
#pragma omp for schedule(dynamic, 256) nowait
        for (std::size_t i = 0; i < n; ++i) work(i, random, [&](int bin, double value) { own[bin] += value; });
#pragma omp critical
        for (std::size_t k = 0; k < own.size(); ++k) sums.data()[k] += own[k];
    }
}

}  // namespace bench
