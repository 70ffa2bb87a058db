// Heston paths, photons in tissue and scattered deposits, each beside a plain program.
#include "../Report.h"
#include "../Timing.h"
#include "Heston.h"
#include "Plain.h"
#include "Tissue.h"

namespace {

using eagle::Array;
using eagle::Device;
using eagle::Random;
using eagle::Tally;
using eagle::XoshiroRandom;

void expectNear(const char* what, double found, double expected, double error) {
    if (!(std::abs(found - expected) < 5 * error))
        throw std::runtime_error(eagle::detail::text(what, " is ", found, ", and not ", expected));
}

/// Each generator starts afresh, and that is part of its time.
void compare(const Device& device, const char* name, std::size_t n, const auto& run, const bench::Action& plain) {
    const XoshiroRandom fast(device, n, 1);
    const Random philox(device, n, 1);
    const auto afresh = [&](const auto& random) {
        random.reseed(1);
        run(random);
    };
    const auto seconds = bench::medians(device, [] {}, {[&] { afresh(fast); }, [&] { afresh(philox); }, plain});
    bench::Report("monte-carlo", device)
        .add({{"Workload", name},
              {"Samples", n},
              {"`XoshiroRandom`", bench::Seconds{seconds[0]}},
              {"`Random`", bench::Seconds{seconds[1]}},
              {"Baseline", bench::Seconds{seconds[2]}},
              {"Baseline / `XoshiroRandom`", seconds[2] / seconds[0]}});
}

void heston(const Device& device, std::size_t n) {
    const Array<double> ours(device, n);
    const Array<double> theirs(device, n);
    const Array<double> none(device, 0);
    compare(
        device, "Heston", n, [&](const auto& random) { eagle::forEach(device, bench::Heston{}, ours, random); },
        [&] { bench::runPlainly(n, bench::PlainHeston{theirs.data()}, none); });
    const auto mean = [&](const Array<double>& x) { return eagle::reduce(device, eagle::Sum{}, x).download() / n; };
    expectNear("Heston's price", mean(ours), mean(theirs), 0.17 / std::sqrt(n));
}

/// Returns the shares that were reflected and transmitted.
template <int Layers>
eagle::Vec<double, 2> tissue(const Device& device, const char* name, std::size_t n, const bench::Tissue<Layers>& body) {
    const Tally tally(device, body.bins, {.resolution = 1e-12});
    const auto run = [&](const auto& random) {
        using eagle::local;
        eagle::runUntilDone(device, body, {}, local(eagle::Vec{0.0, 0.0, 0.0}), local(eagle::Vec{0.0, 0.0, 1.0}),
                            local(1.0), local(0.0), random, tally);
    };
    const bench::PlainTissue<Layers> plain{body};
    const Array<double> sums(device, body.bins);
    run(XoshiroRandom(device, n, 1));
    bench::runPlainly(n, plain, sums);
    const std::vector<double> ours = tally.download().total;
    const std::vector<double> theirs = sums.download();
    for (const int bin : {body.levels + 1, body.reflected, body.reflected + 1}) {
        expectNear("a bin of the tissue", ours[bin], theirs[bin], std::sqrt(2 * theirs[bin]));
    }
    compare(device, name, n, run, [&] { bench::runPlainly(n, plain, sums); });
    return eagle::Vec{ours[body.reflected], ours[body.reflected + 1]} / static_cast<double>(n);
}

constexpr int turns = 64;

struct Scatter {
    double bins;

    EAGLE_HD void operator()(auto& random, auto& tally) const {
        EAGLE_ROLLED
        for (int turn = 0; turn < turns; ++turn) tally.add(eagle::convert<int>(random.uniform() * bins), 0.25);
    }
};

void deposits(int threads, std::size_t bins) {
    const Device device = Device::cpu(threads);
    const XoshiroRandom random(device, std::size_t{50'000} * threads, 1);
    const double before = bench::usedHeapBytes();
    const Tally tally(device, bins);
    const bench::Action run = [&] { eagle::forEach(device, Scatter{static_cast<double>(bins)}, random, tally); };
    run();
    const eagle::TallyResult result = tally.download();
    const double bytes = bench::usedHeapBytes() - before;
    expectNear("the sum of the deposits", std::reduce(result.total.begin(), result.total.end()),
               0.25 * turns * random.size(), 1e-9);
    bench::Report("deposits", Device::cpu())
        .add({{"Bins", bins},
              {"Threads", threads},
              {"A draw and a deposit, for each thread",
               bench::Seconds{bench::medians({run})[0] * threads / turns / random.size()}},
              {"Memory, with a result", bench::Bytes{bytes}},
              {"Over 16 bytes for each bin and batch", bytes / (16.0 * bins * eagle::TallyOptions().batches)}});
}

void measure(const Device& device, const bench::Options& options) {
    const auto wanted = [&](std::string_view name) { return name.find(options.only) != std::string::npos; };
    const std::size_t n = device.isCuda() ? 1'000'000 : 12'500 * omp_get_max_threads();
    if (wanted("Heston")) heston(device, n);
    if (wanted("Tissue")) {
        const bench::Tissue<3> skin{{{0, 0.1, 1 / 101.0, 1 / 101.0, 0.9},
                                     {0.1, 0.2, 1 / 11.0, 1 / 11.0, 0},
                                     {0.2, 0.4, 1 / 12.0, 1 / 6.0, 0.7}},
                                    1.37,
                                    100};
        tissue(device, "Tissue, three layers", 4 * n, skin);
        const auto shares =
            tissue(device, "Tissue, a thin slab", 10 * n, bench::Tissue<1>{{{0, 0.02, 0.01, 0.1, 0.75}}, 1, 2000});
        expectNear("van de Hulst's reflectance", shares[0], 0.09739, 0.1 / std::sqrt(n));
        expectNear("van de Hulst's transmittance", shares[1], 0.66096, 0.15 / std::sqrt(n));
    }
    if (!wanted("Deposits") || device.isCuda()) return;
    for (const std::size_t bins : {16, 2000, 200'000}) {
        for (const int threads : {1, omp_get_max_threads()}) deposits(threads, bins);
    }
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Options& options) {
        if (EAGLE_GPU_CODE && Device::best().isCuda()) measure(Device::best(), options);
        measure(Device::cpu(), options);
    });
}
