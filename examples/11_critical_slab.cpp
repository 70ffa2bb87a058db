// The multiplication factor of a bare slab of plutonium, by generations of neutrons. Records are the fission bank, and
// the whole iteration is one recorded loop. The output is the same on a CPU and on a GPU.
//
// This is problem PUa-1-0-SL of Sood, Forster and Parsons, "Analytical benchmark test set for criticality code
// verification", Progress in Nuclear Energy 42 (2003). At this width the slab is exactly critical.
#include <eagle/eagle.h>

#include <cmath>
#include <cstdio>

namespace {

constexpr double halfWidth = 1.853722;                                        // cm
constexpr double total = 0.32640, scattering = 0.225216, fission = 0.081600;  // cross sections, per cm
constexpr double perFission = 3.24;

constexpr int neutrons = 50'000;
constexpr int generations = 50, unsettled = 10;

// begin: bodies
/// One flight. A collision leaves a site in the bank as often as it would free a neutron, on average.
struct Fly {
    EAGLE_HD auto operator()(auto& x, auto& random, auto& bank) const {
        const auto cosine = 2 * random.uniform() - 1;
        x = eagle::fma(cosine, random.exponential() / total, x);
        const auto inside = eagle::abs(x) < halfWidth;
        bank.add(x, inside && random.uniform(inside) < perFission * fission / total);
        return !inside || random.uniform(inside) > scattering / total;
    }
};

/// The next generation starts at sites that are drawn from the bank.
struct Start {
    EAGLE_HD void operator()(auto& x, auto& random, const auto& sites, const auto& count) const {
        x = sites.at(random.integer(count - 1));
    }
};
// end: bodies

}  // namespace

int main() try {
    const eagle::Device device = eagle::Device::best();

    // begin: generations
    const eagle::Array<double> x(device, neutrons);
    const eagle::Random random(device, neutrons, /*seed=*/1);
    const eagle::Records<double> bank(device, neutrons, /*capacity=*/std::size_t{2} * neutrons);
    const eagle::History<std::uint64_t> sites(device, generations);

    const eagle::GraphPipeline pipeline(device);
    eagle::repeat(pipeline, generations, [&] {
        eagle::runUntilDone(pipeline, Fly{}, {}, x, random, bank);
        sites.add(pipeline, bank.count());
        eagle::forEach(pipeline, Start{}, x, random, eagle::table(bank.values()), bank.count());
    });
    pipeline.launch();
    // end: generations

    // The first generations still remember that they started in the middle.
    const std::vector<std::uint64_t> counts = sites.download();
    double sum = 0;
    double squares = 0;
    for (const std::uint64_t count : std::span(counts).subspan(unsettled)) {
        sum += static_cast<double>(count) / neutrons;
        squares += std::pow(static_cast<double>(count) / neutrons, 2);
    }
    constexpr int used = generations - unsettled;
    const double k = sum / used;
    const double error = std::sqrt((squares / used - k * k) / (used - 1));
    std::printf("k = %.4f +- %.4f, where the published value is 1\n", k, error);
    return std::abs(k - 1) < 4 * error ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
