// Ordered records of 8 bytes, beside the same run with each value added to a sum in their place.
#include <eagle/eagle.h>

#include <random>

#include "../Report.h"
#include "../Timing.h"

namespace {

/// The k-th value of sample i is 4,096 i + k.
struct Emit {
    EAGLE_HD auto operator()(auto& k, const auto& count, const auto& index, auto& rows) const {
        rows.add(index * 4096 + eagle::convert<std::uint64_t>(k));
        return ++k == count;
    }
};

struct Add {
    EAGLE_HD auto operator()(auto& k, const auto& count, const auto& index, auto& sum) const {
        sum += index * 4096 + eagle::convert<std::uint64_t>(k);
        return ++k == count;
    }
};

void check(const eagle::HostRecords<std::uint64_t>& rows, const std::vector<int>& counts) {
    std::size_t place = 0;
    for (std::uint64_t i = 0; i < counts.size(); ++i) {
        bool right = rows.offsets[i] == place;
        for (int k = 0; k < counts[i]; ++k) right = right && rows.values.at(place++) == i * 4096 + k;
        if (!right) throw std::runtime_error("the records of sample " + std::to_string(i) + " are wrong");
    }
}

void measure(const eagle::Device& device, const char* name, const std::vector<int>& counts) {
    const std::size_t total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    const eagle::Array<int> count(device, counts);
    const eagle::Array<std::uint64_t> sum(device, counts.size());
    const eagle::Records<std::uint64_t> rows(device, counts.size(), total);
    const auto with = [&](auto body, const auto& last) {
        return [&, body] {
            eagle::runUntilDone(device, body, {}, eagle::local(0), eagle::in(count), eagle::sampleIndex, last);
        };
    };
    with(Emit{}, rows)();
    check(rows.download(), counts);
    const std::vector<double> times = bench::medians(device, [] {}, {with(Emit{}, rows), with(Add{}, sum)});
    bench::Report("records", device)
        .add({{"Rows of a sample", name},
              {"Samples", counts.size()},
              {"Rows", total},
              {"With records", bench::Seconds{times[0]}},
              {"With a sum", bench::Seconds{times[1]}}});
}

void measure(const eagle::Device& device) {
    const std::size_t rows = device.isCuda() ? 100'000'000 : 20'000'000;
    measure(device, "100", std::vector(rows / 100, 100));
    measure(device, "1", std::vector(rows, 1));
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<int> spread;
    for (std::size_t left = rows; left > 0; left -= spread.back()) {
        const double count = 10 * std::pow(100, std::generate_canonical<double, 32>(random));
        spread.push_back(static_cast<int>(std::min<double>(count, static_cast<double>(left))));
    }
    measure(device, "10 to 1,000", spread);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Options&) {
        measure(eagle::Device::cpu());
        if (const eagle::Device best = eagle::Device::best(); best.isCuda()) measure(best);
    });
}
