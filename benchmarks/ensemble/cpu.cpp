// The ensemble workloads on CPU threads, against a threaded scalar loop.
#include <omp.h>

#include <cstring>
#include <fstream>

#include "MonteCarlo.h"
#include "Suite.h"

namespace {

struct Cpu {
    eagle::Device device = eagle::Device::cpu();

    template <class Work> void loop(std::size_t n, const Work& work) const {
        const int chunk = static_cast<int>(std::clamp<std::size_t>(n / 1024, 1, 1024));
#pragma omp parallel for schedule(dynamic, chunk)
        for (std::size_t i = 0; i < n; ++i) work(i);
    }

    void loop(std::size_t n, const bench::AxpyLoop& work) const {
#pragma omp parallel for schedule(static)
        for (std::size_t i = 0; i < n; ++i) work(i);
    }

    /// Twelve independent chains on each thread keep both FMA units busy.
    bench::Peak arithmetic() const {
        constexpr int chains = 12;
        constexpr int rounds = 2'000'000;
        constexpr int width = aether::detail::lanesFor<double>;
        const auto spin = [] {
#pragma omp parallel
            {
                aether::Vec<aether::Packet<double, width>, chains> x;
                for (int k = 0; k < chains; ++k) x[k] = omp_get_wtime() + k;
                for (int round = 0; round < rounds; ++round) x = x * 0.999999 + 1e-6;
                const auto sum = dot(x, x);
                asm volatile("" : : "m"(sum));
            }
        };
        return {spin, double{chains} * width * rounds * omp_get_max_threads()};
    }

    /// Each thread copies its own share, on pages that it was the first to touch.
    bench::Peak copy() const {
        const int threads = omp_get_max_threads();
        const std::size_t share = 1'200'000'000 / threads;
        const eagle::Array<char> from(device, share * threads);
        const eagle::Array<char> to(device, share * threads);
#pragma omp parallel for schedule(static)
        for (int k = 0; k < threads; ++k) std::memset(from.data() + k * share, 1, share);
        const auto move = [=] {
#pragma omp parallel for schedule(static)
            for (int k = 0; k < threads; ++k) std::memcpy(to.data() + k * share, from.data() + k * share, share);
        };
        return {move, 2.0 * from.size()};
    }
};

double residentBytes() {
    double mapped = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](bool all) {
        std::printf("%s, ", aether::detail::isaName);
        const bench::Suite suite{Cpu{}};
        for (const bool spread : {true, false}) {
            for (const std::size_t n : {1'000, 100'000, 1'000'000}) suite.oscillators(n, spread);
            if (all) suite.oscillators(10'000'000, spread);
        }
        for (const std::size_t n : {1'000, 20'000}) suite.kepler(n);
        if (all) suite.kepler(100'000);
        suite.axpy(100'000'000);
        suite.progress(1'000'000);
        suite.memory(10'000'000, residentBytes);
        bench::monteCarlo(Cpu{}, 50'000);
    });
}
