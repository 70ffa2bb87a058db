// Random and Tally on each back end: exact results, and what they must not depend on.
#include <eagle/eagle.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>
#include <set>

#include "support/Backends.h"

namespace {

using aether::Vec;
using eagle::Array;
using eagle::Random;
using eagle::Tally;
using eagle::TallyResult;
using support::throwsSaying;

BACKEND_SUITE(Randoms);

enum Kind : std::uint8_t {
    uniform = 0,
    normal = 1,
    exponential = 2,
    firstOfNormals = 3,
    firstOfUniforms = 6,
    kinds = 8
};
template <class T> using Draws = Vec<T, kinds>;

struct DrawEach {
    EAGLE_HD void operator()(auto& out, auto& random) const {
        const auto zero = out[0] * 0;
        Vec normals{zero, zero, zero};
        Vec uniforms{zero, zero};
        out[uniform] = random.uniform();
        out[normal] = random.normal();
        out[exponential] = random.exponential();
        random.normals(normals);
        random.uniforms(uniforms);
        for (int k = 0; k < 3; ++k) out[firstOfNormals + k] = normals[k];
        for (int k = 0; k < 2; ++k) out[firstOfUniforms + k] = uniforms[k];
    }
};
static_assert(eagle::takesPackets<DrawEach, Draws<double>, Random>);

template <class T = double> std::vector<Draws<T>> drawEach(const Random& random) {
    const Array<Draws<T>> out(random.device(), random.size());
    eagle::forEach(random.device(), DrawEach{}, out, random.as<T>());
    return out.download();
}

/// Concrete parameters, so it sees one sample at a time.
struct DrawBits {
    EAGLE_HD void operator()(std::uint64_t& out, const eagle::RandomStream<>& random) const { out = random.bits(); }
};

std::vector<std::uint64_t> drawBits(const Random& random) {
    const Array<std::uint64_t> out(random.device(), random.size());
    eagle::forEach(random.device(), DrawBits{}, out, random);
    return out.download();
}

template <class T> std::uint64_t checksum(const std::vector<Draws<T>>& draws) {
    eagle::detail::WideSum sum = 0;
    for (const Draws<T>& sample : draws) {
        for (const double x : sample) sum = (sum * 31 + std::bit_cast<std::uint64_t>(x)) % ((1ULL << 61) - 1);
    }
    return static_cast<std::uint64_t>(sum);
}

// The values come from following docs/monte-carlo.md in exact rational arithmetic. They may never change.
TEST_P(Randoms, VariatesArePinned) {
    EXPECT_EQ(drawBits(Random(device, 1, 0))[0], 0xe169c58d'6627e8d5);

    const Random random(device, 2000, 2026, 3, 1ULL << 40);
    const auto doubles = drawEach(random);
    EXPECT_EQ(doubles[0][uniform], 0x1.019f60db9434bp-1);
    EXPECT_EQ(doubles[0][normal], 0x1.0793d57571568p-2);
    EXPECT_EQ(doubles[0][exponential], 0x1.df45f7a580e26p-4);
    EXPECT_EQ(checksum(doubles), 1839983593590400752);
    EXPECT_EQ(drawBits(random)[0], 0x66fd875083afcaa9);

    random.reseed(2026);
    EXPECT_EQ(checksum(drawEach<float>(random)), 1378639509131605047);
}

/// Each variate, taken to (0, 1) by its distribution function, must pass Kolmogorov's test, and be uncorrelated with
/// the sample's other variates and with the next sample's.
template <class T> void expectDistributed(const Random& random) {
    const auto draws = drawEach<T>(random);
    const std::size_t n = draws.size();
    std::vector<std::vector<double>> levels(kinds);
    for (const Draws<T>& sample : draws) {
        for (int k = 0; k < kinds; ++k) {
            const double x = sample[k];
            const double level = k == exponential ? -std::expm1(-x) : std::erfc(-x / std::numbers::sqrt2) / 2;
            levels[k].push_back(k == uniform || k >= firstOfUniforms ? x : level);
        }
    }
    for (int a = 0; a < kinds; ++a) {
        for (int b = 0; b <= a; ++b) {
            double sum = 0;
            for (std::size_t i = 1; i < n; ++i) sum += (levels[a][i] - 0.5) * (levels[b][a == b ? i - 1 : i] - 0.5);
            EXPECT_LT(std::abs(12 * sum / std::sqrt(n)), 4) << "kinds " << a << " and " << b;
        }
    }
    for (std::vector<double>& each : levels) {
        std::sort(each.begin(), each.end());
        double gap = 0;
        for (std::size_t i = 0; i < n; ++i) gap = std::max(gap, std::abs(each[i] - (i + 0.5) / n));
        EXPECT_LT(gap * std::sqrt(n), 2.2) << "kind " << &each - levels.data();  // exceeded once in 8,000 times
    }
}

TEST_P(Randoms, VariatesFollowTheirDistributions) {
    expectDistributed<double>(Random(device, 30'000, 1));
    expectDistributed<float>(Random(device, 30'000, 2));
}

/// Lives of uneven length, in which each sample skips draws that its neighbours make.
struct Wander {
    EAGLE_HD auto operator()(auto& x, auto& random) const {
        const auto u = random.uniform();
        x += random.normal(u < 0.5);
        x += random.exponential(u < 0.125);
        x += random.uniform(u > 0.75);
        return (random.bits(u > 0.25) & 7) == 7;
    }
};

/// The same life with branches and no masks, outside any scheduler.
double wanderAlone(std::uint64_t seed, std::uint64_t index) {
    const auto key = eagle::detail::PhiloxKey::from(seed);
    Vec<std::uint64_t, 2> counter{0, index};
    const eagle::RandomStream<> random(counter, key);
    for (double x = 0;;) {
        const double u = random.uniform();
        x += u < 0.5 ? random.normal() : 0;
        x += u < 0.125 ? random.exponential() : 1;
        x += u > 0.75 ? random.uniform() : 0.5;
        if (u > 0.25 && (random.bits() & 7) == 7) return x;
    }
}

TEST_P(Randoms, AStreamDependsOnNeitherNeighboursNorScheduling) {
    for (const std::size_t n : {0, 1, 37, 3001}) {
        const eagle::Device chosen = device.isCuda() ? device : eagle::Device::cpu(1 + static_cast<int>(n % 7));
        const Array<double> x(chosen, n);
        eagle::runUntilDone(chosen, Wander{}, {}, x, Random(chosen, n, 5));
        const std::vector<double> ends = x.download();
        for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(ends[i], wanderAlone(5, i)) << "sample " << i << " of " << n;
    }
}

TEST_P(Randoms, APartOfAnEnsembleDrawsWhatTheWholeWould) {
    const std::uint64_t start = (1ULL << 32) - 10;
    const auto whole = drawBits(Random(device, 30, 9, 4, start));
    const Random part(device, 15, 9, 4, start + 15);
    EXPECT_EQ(drawBits(part), std::vector(whole.begin() + 15, whole.end()));
    part.reseed(9, std::nullopt, start);
    EXPECT_EQ(drawBits(part), std::vector(whole.begin(), whole.begin() + 15));
}

TEST_P(Randoms, SeedsStreamsSamplesAndCallsNeverShareNumbers) {
    std::set<std::uint64_t> seen;
    const std::uint64_t values[] = {0, 1, 1ULL << 32, UINT64_MAX - 2};
    for (const std::uint64_t seed : values) {
        for (const std::uint64_t stream : values) {
            for (const std::uint64_t first : {std::uint64_t{0}, values[2], values[3]}) {
                const Random random(device, 3, seed, stream, first);
                for (int call = 0; call < 2; ++call) {
                    for (const std::uint64_t bits : drawBits(random)) ASSERT_TRUE(seen.insert(bits).second);
                }
            }
        }
    }
}

TEST_P(Randoms, ReplaysDifferAndReseedingReproducesThem) {
    constexpr std::size_t n = 101;
    const Random random(device, n, 1, 2);
    const Array<std::uint64_t> out(device, n);
    const eagle::GraphPipeline pipeline(device);
    eagle::forEach(pipeline, DrawBits{}, out, random);
    for (const std::uint64_t seed : {1, 7, 1}) {
        const Random direct(device, n, seed, 2);
        std::vector<std::uint64_t> before(n);
        for (int replay = 0; replay < 3; ++replay) {
            pipeline.launch();
            EXPECT_EQ(out.download(), drawBits(direct));
            EXPECT_NE(out.download(), before);
            before = out.download();
        }
        pipeline.launch();  // still queued when the seed changes
        random.reseed(8 - seed);
    }
}

TEST_P(Randoms, CompactionChangesNothing) {
    constexpr std::size_t n = 1001;
    const Random plain(device, n, 3, 4, 5);
    const std::vector<std::uint64_t> draws[] = {drawBits(plain), drawBits(plain), drawBits(plain), drawBits(plain)};

    std::vector<bool> flags(n);
    for (std::size_t i = 0; i < n; ++i) flags[i] = i % 3 == 2;
    const eagle::filtering::Scanner thirds(device, n);
    const eagle::filtering::Scanner ofThose(device, n / 3);
    thirds.upload(flags);
    ofThose.upload(std::vector(flags.begin(), flags.begin() + n / 3));

    // Every third sample draws where it lies, then packed; every ninth also draws when packed a second time.
    const Random random(device, n, 3, 4, 5);
    const Random once(device, n / 3, 0);
    const Random twice(device, n / 9, 0);
    const Array<std::uint64_t> first(device, n);
    eagle::forEach(device, eagle::only(thirds), DrawBits{}, first, random);
    const eagle::GraphPipeline packing(device);
    eagle::filtering::pack(packing, thirds, random, once);
    packing.launch();
    const auto second = drawBits(once);
    eagle::filtering::pack(device, ofThose, once, twice);
    const auto third = drawBits(twice);
    eagle::filtering::scatter(device, ofThose, twice, once);
    eagle::filtering::scatter(device, thirds, once, random);

    const auto last = drawBits(random);
    EXPECT_EQ(first.download()[n - 3], draws[0][n - 3]);
    for (std::size_t k = 0; k < n / 3; ++k) ASSERT_EQ(second[k], draws[1][3 * k + 2]);
    for (std::size_t k = 0; k < n / 9; ++k) ASSERT_EQ(third[k], draws[2][9 * k + 8]);
    for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(last[i], draws[i % 9 == 8 ? 3 : 2 * int{flags[i]}][i]);

    EXPECT_TRUE(throwsSaying({"pack", "333", "111"}, [&] {
        eagle::filtering::pack(device, thirds, random, twice);
        device.synchronize();
    }));
}

TEST(RandomStream, TheCountOfDrawsGoesOnPast32Bits) {
    const auto key = eagle::detail::PhiloxKey::from(0);
    Vec<std::uint64_t, 2> counter{UINT32_MAX, 0};
    const eagle::RandomStream<> random(counter, key);
    random.bits();
    EXPECT_TRUE(counter == (Vec<std::uint64_t, 2>{1ULL << 32, 0}));
    EXPECT_NE(random.bits(), 0xe169c58d'6627e8d5);
}

TEST_P(Randoms, BadArgumentsAreRefused) {
    EXPECT_TRUE(throwsSaying({"Random", "3 samples", "last index"}, [&] { Random(device, 3, 1, 0, UINT64_MAX - 1); }));
    const Random random(device, 3, 1);
    EXPECT_TRUE(throwsSaying({"Random::reseed", "last index"}, [&] { random.reseed(2, 0, UINT64_MAX); }));
    EXPECT_TRUE(throwsSaying({"differ in length", "column 2 has 3"},
                             [&] { eagle::forEach(device, DrawBits{}, Array<std::uint64_t>(device, 4), random); }));
    EXPECT_EQ(drawBits(random), drawBits(Random(device, 3, 1)));
}

BACKEND_SUITE(Tallies);

constexpr std::int64_t nowhere = INT64_MIN;

struct Deposit {
    EAGLE_HD void operator()(const auto& bin, const auto& value, auto& tally) const {
        tally.add(bin, value, bin != nowhere);
    }
};
static_assert(eagle::takesPackets<Deposit, std::int64_t, double, Tally>);

void deposit(const eagle::Target& target, const Tally& tally, const std::vector<std::int64_t>& bins,
             const std::vector<double>& values) {
    const Array<std::int64_t> bin(target.device(), bins);
    const Array<double> value(target.device(), values);
    eagle::forEach(target, Deposit{}, eagle::in(bin), eagle::in(value), tally);
}

struct Drip {
    float amount;

    EAGLE_HD auto operator()(auto& left, auto& tally) const {
        tally.add(0, amount);
        return --left == 0;
    }
};

// Sizes that leave packets partly empty, and tallies that fit a thread's cache and that overflow it.
TEST_P(Tallies, MatchASerialSumOnAnyNumberOfThreads) {
    constexpr int batches = 7;
    constexpr double unit = 1.0 / 1024;
    for (const auto& [n, size] : std::vector<std::pair<int, int>>{{1, 1}, {37, 3}, {20'003, 5}, {50'001, 20'000}}) {
        std::mt19937_64 random(n);
        std::vector<std::int64_t> bins;
        const std::vector<double> values = support::uniform(n, -100, 300, 1);
        std::vector<std::vector<double>> sums(size, std::vector<double>(batches));
        for (int i = 0; i < n; ++i) {
            bins.push_back(i % 5 == 4 ? nowhere : static_cast<std::int64_t>(random() % size));
            if (bins[i] == nowhere || std::abs(values[i]) < unit) continue;
            sums[bins[i]][i % batches] += std::round(values[i] / unit) * unit;
        }

        const Tally tally(device, size, {.resolution = unit, .batches = batches});
        deposit(device, tally, bins, values);
        const TallyResult result = tally.download();
        for (int bin = 0; bin < size; ++bin) {
            const double total = std::accumulate(sums[bin].begin(), sums[bin].end(), 0.0);
            ASSERT_EQ(result.total[bin], total) << "bin " << bin << " of " << size;
            if (n == 1) {
                ASSERT_DOUBLE_EQ(result.standardError[bin], std::abs(total));
                continue;
            }
            double variance = 0;
            for (int batch = 0; batch < batches; ++batch) {
                const int samples = n / batches + (batch < n % batches ? 1 : 0);
                variance += std::pow(sums[bin][batch] - total * samples / n, 2) / samples / (batches - 1);
            }
            ASSERT_NEAR(result.standardError[bin], std::sqrt(n * variance), 1e-9);
        }

        const Tally onCpu(eagle::Device::cpu(1), size, {.resolution = unit, .batches = batches});
        for (const int threads : {1, 3, omp_get_num_procs() + 5}) {
            onCpu.reset(onCpu.device());
            deposit(eagle::Device::cpu(threads), onCpu, bins, values);
            EXPECT_TRUE(onCpu.download() == result) << threads << " threads";
        }
    }
}

TEST_P(Tallies, UnevenBatchesAddNothingToTheStandardError) {
    for (const std::vector<int>& calls :
         std::vector<std::vector<int>>{{20}, {33}, {100}, {10'000}, {100, 100, 37, 1000}}) {
        const Tally tally(device, 1);
        const Tally replayed(device, 1);
        const eagle::GraphPipeline pipeline(device);
        replayed.reset(pipeline);
        int all = 0;
        for (const int n : calls) {
            const std::vector<double> values = support::uniform(n, 1000, 1001, all);
            deposit(device, tally, std::vector<std::int64_t>(n), values);
            deposit(pipeline, replayed, std::vector<std::int64_t>(n), values);
            all += n;
        }
        EXPECT_NEAR(tally.download().standardError[0] / std::sqrt(all / 12.0), 1, 0.4) << all << " samples";
        pipeline.launch();
        pipeline.launch();
        EXPECT_TRUE(replayed.download() == tally.download());

        pipeline.setLogicalSize(19);
        pipeline.launch();
        EXPECT_NEAR(replayed.download().standardError[0] / std::sqrt(19.0 * calls.size() / 12), 1, 0.5);
    }
}

TEST(TallyCensus, CountsWhatALoopOverTheSamplesCounts) {
    std::mt19937 random(3);
    for (int round = 0; round < 200; ++round) {
        const std::uint64_t base = round % 2 == 0 ? 0 : UINT64_MAX - 199;
        const std::size_t batches = 1 + random() % 40;
        eagle::detail::TallyCensus census;
        std::vector<std::uint64_t> whole(200);
        std::vector<std::uint64_t> partly(200);
        std::vector<std::uint64_t> expected(batches);
        for (int call = 0; call < round % 7; ++call) {
            const std::size_t first = random() % 200;
            const std::size_t length = random() % (201 - first);
            const std::size_t times = 1 + random() % 3;
            const bool only = random() % 3 == 0;
            census.add(base + first, length, times, only);
            for (std::size_t i = first; i < first + length; ++i) only ? partly[i] = 1 : whole[i] += times;
        }
        for (std::size_t i = 0; i < 200; ++i) expected[(base + i) % batches] += std::max(whole[i], partly[i]);
        ASSERT_EQ(census.counts(batches), expected);
    }
}

TEST_P(Tallies, RoundingIsReportedIfItMatters) {
    const auto filled = [&](const std::vector<double>& values, double resolution) {
        const Tally tally(device, 2, {.resolution = resolution});
        deposit(device, tally, std::vector<std::int64_t>(values.size(), 1), values);
        return tally;
    };
    for (const auto& [value, error] :
         std::vector<std::pair<double, double>>{{1.44e-9, -0.44e-9}, {-1.6e-9, -0.4e-9}, {1000.4e-9, -0.4e-9}}) {
        const Tally tally = filled(std::vector(3200, value), 1e-9);
        EXPECT_TRUE(throwsSaying({"resolution of 1e-09", "bin 1", "finer"}, [&] { tally.download(); }));
        EXPECT_NEAR(tally.downloadUnchecked().roundingError[1] / (3200 * error), 1, 1e-4);
    }
    // Whole counts are exact, and errors that cancel or hide in the noise do no harm.
    EXPECT_EQ(filled(std::vector(3200, 3.0), 1).download().total[1], 9600);
    EXPECT_EQ(filled({1.44e-9, -1.44e-9}, 1e-9).download().total[1], 0);
    EXPECT_NO_THROW(filled(support::uniform(3200, 1e-8, 1e-6, 1), 1e-9).download());
}

TEST_P(Tallies, EachStepOfEachSampleCountsOnce) {
    for (const int n : {1, 11, 1003}) {
        std::vector<int> steps(n);
        for (int i = 0; i < n; ++i) steps[i] = 1 + (i * 37 + 5) % 101;
        const Tally tally(device, 1);
        eagle::runUntilDone(device, Drip{1}, {}, Array<int>(device, steps), tally);
        EXPECT_EQ(tally.download().total[0], std::accumulate(steps.begin(), steps.end(), 0));
    }
}

TEST_P(Tallies, ABillionSmallDepositsAddUp) {
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
    constexpr int each = 10'000;
#else
    constexpr int each = 5;
#endif
    const std::vector steps(100'000, each);
    const Tally tally(device, 1, {.resolution = 1e-9, .batches = 50});
    eagle::runUntilDone(device, Drip{1e-3F}, {}, Array<int>(device, steps), tally);
    const TallyResult result = tally.download();
    EXPECT_DOUBLE_EQ(result.total[0], 100.0 * each);
    EXPECT_EQ(result.standardError[0], 0);
}

TEST_P(Tallies, DepositsBelowTheResolutionAreCountedAndReportedIfTheyMatter) {
    const Tally tally(device, 3, {.resolution = 1, .batches = 1});
    deposit(device, tally, {0, 0, 0, 0, 1, 1, 1, 2}, {1e9, 0.99, -1e-320, 0, 1 - 1e-15, 2.5, -1.5, -0.0});
    const TallyResult result = tally.download();
    EXPECT_EQ(result.total, (std::vector{1e9, 1.0 + 3 - 2, 0.0}));
    EXPECT_EQ(result.belowResolution, (std::vector<std::uint64_t>{2, 0, 0}));
    EXPECT_TRUE(std::isnan(result.standardError[0]));

    eagle::runUntilDone(device, Drip{0.25F}, {}, Array<int>(device, std::vector(1001, 30)), tally);
    EXPECT_TRUE(throwsSaying({"Tally::download", "30032 deposits", "below the resolution of 1 in bin 0"},
                             [&] { tally.download(); }));
    EXPECT_EQ(tally.downloadUnchecked().total[0], 1e9);
}

TEST_P(Tallies, SumsPastSixtyFourBitsAreExact) {
    constexpr int n = 3000;
    constexpr double huge = 0x1p62 - 512;
    std::vector<std::int64_t> bins(n, 0);
    std::vector<double> values(n, huge);
    std::fill(bins.begin(), bins.begin() + 500, 1);
    std::fill(bins.begin() + 500, bins.begin() + 1000, 2);
    std::fill(values.begin() + 500, values.begin() + 2000, -huge);
    bins.push_back(0);
    values.push_back(-3);
    const Tally tally(device, 3, {.resolution = 1, .batches = 2});
    for (int call = 0; call < 8; ++call) deposit(device, tally, bins, values);
    EXPECT_EQ(tally.download().total, (std::vector{-24.0, 4000 * huge, -4000 * huge}));
}

TEST_P(Tallies, RefusedDepositsAreCountedReportedAndNeverWritten) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Tally tally(device, 2, {.resolution = 1});
    deposit(device, tally, {0, -1, 2, 1LL << 32, INT64_MAX, 1, 1, 1, 1, 1, nowhere},
            {7, 1, 1, 1, 1, NAN, infinity, -infinity, 0x1p62, -1e308, NAN});
    const TallyResult result = tally.downloadUnchecked();
    EXPECT_EQ(result.total, (std::vector{7.0, 0.0}));
    EXPECT_EQ((std::vector{result.outOfRange, result.nonFinite, result.overflowed}),
              (std::vector<std::uint64_t>{4, 3, 2}));
    for (int look = 0; look < 2; ++look) {
        EXPECT_TRUE(throwsSaying({"4 deposits were out of range for the 2 bins", "3 deposits were NaN or infinite",
                                  "2 deposits were too large", "4.61169e+18"},
                                 [&] { tally.download(); }));
    }
    tally.reset(device);
    EXPECT_TRUE(tally.download() == Tally(device, 2).download());
}

TEST_P(Tallies, DepositsBuildUpOverReplaysUnlessAResetIsRecorded) {
    const Tally tally(device, 2);
    const eagle::GraphPipeline pipeline(device);
    tally.reset(pipeline.named("reset"));
    deposit(pipeline, tally, {0, 1, 1, 0, 1}, {1, 2, 4, 8, 16});
    deposit(pipeline, tally, {0}, {32});
    EXPECT_EQ(tally.download().total, (std::vector{0.0, 0.0}));
    for (int replay = 0; replay < 3; ++replay) pipeline.launch();
    EXPECT_EQ(tally.download().total, (std::vector{41.0, 22.0}));

    pipeline.setEnabled("reset", false);
    pipeline.setLogicalSize(2);
    pipeline.launch();
    EXPECT_EQ(tally.download().total, (std::vector{74.0, 24.0}));
    pipeline.setEnabled("reset", true);
    pipeline.launch();
    EXPECT_EQ(tally.download().total, (std::vector{33.0, 2.0}));
}

TEST_P(Tallies, OnlyActiveSamplesDeposit) {
    const eagle::filtering::Scanner scanner(device, 5);
    scanner.upload({0, 1, 0, 1, 1});
    const Array<std::int64_t> bin(device, 5);
    const Array<double> value(device, {1, 2, 4, 8, 16});
    const Tally tally(device, 1, {.batches = 2});
    eagle::forEach(device, eagle::only(scanner), Deposit{}, eagle::in(bin), eagle::in(value), tally);
    EXPECT_EQ(tally.download().total[0], 26);
    EXPECT_NEAR(tally.download().standardError[0], std::sqrt(5 * (0.4 * 0.4 / 3 + 0.4 * 0.4 / 2)),
                1e-12);  // 16, 10 less 15.6, 10.4
}

/// Rejection sampling in a loop inside a loop, counting the attempts.
struct Reject {
    EAGLE_HD void operator()(auto& x, auto& random, auto& attempts) const {
        const auto attempt = [=](auto& u) {
            attempts.add(0, 1);
            return (u = random.uniform()) < 0.25;
        };
        const auto addOne = [=](auto& sum) {
            auto u = sum;
            eagle::repeatUntil(1000, attempt, u);
            return (sum += u) > 0.3;
        };
        eagle::repeatUntil(1000, addOne, x);
        x += random.uniform();
    }
};

TEST_P(Tallies, ASampleThatHasLeftALoopNeitherDrawsNorDeposits) {
    const Array<double> x(device, 203);
    const Tally attempts(device, 1);
    eagle::forEach(device, Reject{}, x, Random(device, x.size(), 6), attempts);

    const std::vector<double> ends = x.download();
    const auto key = eagle::detail::PhiloxKey::from(6);
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < ends.size(); ++i) {
        Vec<std::uint64_t, 2> counter{0, i};
        const eagle::RandomStream<> random(counter, key);
        double sum = 0;
        while (sum <= 0.3) {
            if (const double u = random.uniform(); u < 0.25) sum += u;
        }
        count += counter[0];
        ASSERT_EQ(ends[i], sum + random.uniform()) << "sample " << i;
    }
    EXPECT_EQ(attempts.download().total[0], count);
}

TEST_P(Tallies, BadSettingsAreRefused) {
    for (const double resolution : {0.0, -1.0, 1e-320, double{NAN}, double{INFINITY}}) {
        EXPECT_TRUE(throwsSaying({"Tally", "resolution is"}, [&] { Tally(device, 1, {.resolution = resolution}); }));
    }
    EXPECT_TRUE(throwsSaying({"batches is 0"}, [&] { Tally(device, 1, {.batches = 0}); }));
    EXPECT_TRUE(throwsSaying({"bins in 32 batches do not fit"}, [&] { Tally(device, SIZE_MAX); }));

    const Tally none(device, 0);
    EXPECT_TRUE(none.download().total.empty());
    deposit(device, none, {0}, {1});
    EXPECT_EQ(none.downloadUnchecked().outOfRange, 1);
}

}  // namespace
