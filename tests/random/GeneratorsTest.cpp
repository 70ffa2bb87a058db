// XoshiroRandom, Sobol and the distributions with parameters, on each back end.
#include <eagle/eagle.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>
#include <set>

#if __has_include(<boost/random/sobol.hpp>)
#include <eagle/random/Sobol.h>
#define HAS_SOBOL
#endif

#include "support/Backends.h"

namespace {

using aether::Vec;
using eagle::Array;
using eagle::XoshiroRandom;
using support::throwsSaying;

BACKEND_SUITE(Generators);

struct Bits {
    EAGLE_HD void operator()(auto& out, auto& random) const { out = random.bits(); }
};

std::vector<std::uint64_t> bitsOf(const auto& random) {
    const Array<std::uint64_t> out(random.device(), random.size());
    eagle::forEach(random.device(), Bits{}, out, random);
    return out.download();
}

/// The generator as its authors define it, seeded as the manual says.
class PlainXoshiro {
public:
    PlainXoshiro(std::uint64_t seed, std::uint64_t index) {
        const auto block = eagle::detail::philox(Vec{UINT64_MAX, index}, eagle::detail::PhiloxKey::from(seed));
        s = {block[0], block[1], splitMix(block[0]), splitMix(block[1])};
    }

    static std::uint64_t splitMix(std::uint64_t seed) {
        return eagle::detail::RandomView<double, eagle::Generator::Xoshiro>::splitMix(seed);
    }

    std::uint64_t operator()() {
        const std::uint64_t result = std::rotl(s[0] + s[3], 23) + s[0];
        const std::uint64_t shifted = s[1] << 17;
        s[2] ^= s[0];
        s[3] ^= s[1];
        s[1] ^= s[2];
        s[0] ^= s[3];
        s[2] ^= shifted;
        s[3] = std::rotl(s[3], 45);
        return result;
    }

    std::array<std::uint64_t, 4> s{};
};

TEST(PlainXoshiro, GivesThePublishedSequence) {
    EXPECT_EQ(PlainXoshiro::splitMix(0), 0xE220A8397B1DCDAF);
    PlainXoshiro plain(0, 0);
    plain.s = {1, 2, 3, 4};
    for (const std::uint64_t expected : {41943041ULL, 58720359ULL, 3588806011781223ULL}) EXPECT_EQ(plain(), expected);
}

TEST_P(Generators, XoshiroGoesOnFromCallToCallAndStartsAgainWhenReseeded) {
    const XoshiroRandom random(device, 37, 5, 0, 1000);
    std::vector<PlainXoshiro> plain;
    plain.reserve(random.size());
    for (std::size_t i = 0; i < random.size(); ++i) plain.emplace_back(5, 1000 + i);
    const std::vector first = bitsOf(random);
    for (std::size_t i = 0; i < first.size(); ++i) EXPECT_EQ(first[i], plain[i]());
    for (int call = 0; call < 3; ++call) {
        const std::vector later = bitsOf(random);
        for (std::size_t i = 0; i < later.size(); ++i) EXPECT_EQ(later[i], plain[i]());
    }
    random.reseed(5);
    EXPECT_EQ(bitsOf(random), first);
    random.reseed(5, 1);
    EXPECT_NE(bitsOf(random), first);
}

struct UntilLow {
    EAGLE_HD auto operator()(auto& last, auto& random) const {
        last = random.bits();
        random.bits(last >> 63 == 1);
        return last >> 60 == 0;
    }
};

TEST_P(Generators, XoshiroMovesOnlyForTheSamplesThatDraw) {
    const XoshiroRandom random(device, 5000, 9);
    const Array<std::uint64_t> out(device, random.size());
    eagle::runUntilDone(device, UntilLow{}, {}, out, random);
    const std::vector last = out.download();
    const std::vector next = bitsOf(random);
    for (std::size_t i = 0; i < last.size(); ++i) {
        PlainXoshiro plain(9, i);
        std::uint64_t x = plain();
        for (; x >> 60 != 0; x = plain()) {
            if (x >> 63 == 1) plain();
        }
        ASSERT_EQ(last[i], x);
        ASSERT_EQ(next[i], plain());
    }
}

TEST_P(Generators, PackedXoshiroStreamsStayTheirSamplesOwn) {
    const Array<std::uint8_t> flags(device, std::vector<std::uint8_t>{0, 1, 0, 0, 1});
    const eagle::filtering::Scanner scanner(device, flags.size());
    scanner.run(device, flags);
    const XoshiroRandom full(device, 5, 3);
    const XoshiroRandom packed(device, 2, 99);
    eagle::filtering::pack(device, scanner, full, packed);
    PlainXoshiro fifth(3, 4);
    EXPECT_EQ(bitsOf(packed)[1], fifth());
    eagle::filtering::scatter(device, scanner, packed, full);
    const std::vector after = bitsOf(full);
    EXPECT_EQ(after[4], fifth());
    EXPECT_EQ(after[3], PlainXoshiro(3, 3)());
}

enum Law : std::uint8_t { poisson, binomial, gamma, beta, lognormal, choice, height, laws };

struct DrawLaw {
    Law law;

    EAGLE_HD void operator()(auto& out, const auto& a, const auto& b, auto& random) const {
        using eagle::convert;
        if (law == poisson) out = convert<double>(random.poisson(a));
        if (law == binomial) out = convert<double>(random.binomial(a, b));
        if (law == gamma) out = random.gamma(a);
        if (law == beta) out = random.beta(a, b);
        if (law == lognormal) out = random.lognormal(a, b);
        if (law == choice) out = convert<double>(random.choice(Vec{a, a * 0, b, b * 0}));
        if (law == height) {
            const auto direction = random.direction();
            out = eagle::select(eagle::abs(dot(direction, direction) - 1) < 1e-14,
                                eagle::select(a > 0, direction[0], direction[2]), 9.0);
        }
    }
};

/// Every other sample has other parameters, which send it down other paths.
std::vector<double> drawn(const eagle::Device& device, Law law, double a, double b, std::size_t n = 100'000) {
    std::vector<double> first(2 * n, a);
    for (std::size_t i = 1; i < first.size(); i += 2) first[i] = i % 4 == 1 ? 1 : 77;
    const Array<double> out(device, 2 * n);
    eagle::forEach(device, DrawLaw{law}, out, eagle::in(Array<double>(device, first)), eagle::Scalar<double>(device, b),
                   XoshiroRandom(device, 2 * n, 1));
    std::vector<double> own = out.download();
    for (std::size_t i = 0; i < n; ++i) own[i] = own[2 * i];
    own.resize(n);
    std::ranges::sort(own);
    return own;
}

/// The share of the draws up to each point is within five standard errors of its chance.
void expectLaw(const std::vector<double>& sorted, const std::vector<double>& points, const auto& chanceUpTo) {
    const auto n = static_cast<double>(sorted.size());
    for (const double x : points) {
        const double chance = std::min(chanceUpTo(x), 1.0);
        const auto count = static_cast<double>(std::ranges::upper_bound(sorted, x) - sorted.begin());
        EXPECT_NEAR(count, n * chance, 5 * std::sqrt(n * chance * (1 - chance)) + 1) << "at " << x;
    }
}

void expectCounts(const std::vector<double>& sorted, const auto& logChance) {
    std::vector<double> points(static_cast<std::size_t>(sorted.back()) + 1);
    std::iota(points.begin(), points.end(), 0.0);
    expectLaw(sorted, points,
              [&, sum = std::make_shared<double>()](double k) { return *sum += std::exp(logChance(k)); });
}

double normalChance(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

TEST_P(Generators, CountsFollowTheirLaws) {
    for (const double mean : {0.02, 3.0, 9.99, 10.0, 25.0, 4000.0}) {
        SCOPED_TRACE(mean);
        expectCounts(drawn(device, poisson, mean, 0),
                     [&](double k) { return k * std::log(mean) - mean - std::lgamma(k + 1); });
    }
    for (const auto& [n, p] : {std::pair{1.0, 0.3}, {19, 0.5}, {20, 0.5}, {500, 0.97}, {1e6, 1e-6}, {5000, 0.3}}) {
        SCOPED_TRACE(n);
        expectCounts(drawn(device, binomial, n, p), [n = n, p = p](double k) {
            return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * std::log(p) +
                   (n - k) * std::log1p(-p);
        });
    }
    expectLaw(drawn(device, choice, 1, 3), {0, 1, 2}, [](double k) { return k < 2 ? 0.25 : 1; });
}

TEST_P(Generators, HugeParametersGiveNormalLaws) {
    for (const auto& [law, mean, deviation] :
         {std::tuple{poisson, 1e14, 1e7}, {binomial, 5e13, 5e6}, {gamma, 1e14, 1e7}}) {
        std::vector<double> z = drawn(device, law, 1e14, 0.5);
        for (double& x : z) x = (x - mean) / deviation;
        expectLaw(z, {-3, -2, -1, 0, 1, 2, 3}, normalChance);
    }
}

TEST_P(Generators, RealsFollowTheirLaws) {
    const std::vector<double> points{1e-6, 0.01, 0.1, 0.3, 0.5, 0.9, 0.999};
    expectLaw(drawn(device, gamma, 0.5, 0), {1e-6, 0.1, 1, 5}, [](double x) { return std::erf(std::sqrt(x)); });
    expectLaw(drawn(device, gamma, 2, 0), {0.01, 0.5, 2, 9}, [](double x) { return 1 - (1 + x) * std::exp(-x); });
    expectLaw(drawn(device, beta, 2, 2), points, [](double x) { return x * x * (3 - 2 * x); });
    expectLaw(drawn(device, beta, 0.01, 1), {1e-200, 1e-20, 0.5}, [](double x) { return std::pow(x, 0.01); });
    expectLaw(drawn(device, beta, 1e-5, 3e-5), {0.5}, [](double) { return 0.75; });
    expectLaw(drawn(device, lognormal, -1, 2), points, [](double x) { return normalChance((std::log(x) + 1) / 2); });
    for (const double axis : {0, 1}) {
        expectLaw(drawn(device, height, axis, 0), {-0.99, -0.5, 0, 0.7, 1}, [](double x) { return (x + 1) / 2; });
    }
}

TEST_P(Generators, ParametersAtAndPastTheirLimits) {
    const auto one = [&](Law law, double a, double b) { return drawn(device, law, a, b, 1)[0]; };
    EXPECT_EQ(one(poisson, 0, 0), 0);
    EXPECT_EQ(one(binomial, 0, 0.5), 0);
    EXPECT_EQ(one(binomial, 50, 0), 0);
    EXPECT_EQ(one(binomial, 50, 1), 50);
    EXPECT_EQ(one(gamma, 0, 0), 0);
    for (const double bad : {-1.0, std::nan(""), HUGE_VAL}) {
        for (const Law law : {poisson, binomial, choice}) EXPECT_EQ(one(law, bad, 0.5), -1);
        for (const Law law : {gamma, beta}) EXPECT_TRUE(std::isnan(one(law, bad, 0.5)));
    }
    EXPECT_EQ(one(binomial, 2.5, 0.5), -1);
    EXPECT_EQ(one(binomial, 2, 1.5), -1);
    EXPECT_EQ(one(choice, 0, 0), -1);
    EXPECT_TRUE(std::isnan(one(lognormal, 0, -1)));
}

// The hash is what one back end gave. It holds every other back end and instruction set, and later releases, to that.
TEST_P(Generators, EveryMachineGivesTheSameBits) {
    std::uint64_t hash = 0;
    for (int law = 0; law < laws; ++law) {
        for (const double a : {0.0625, 7.0, 300.0}) {
            for (const double x : drawn(device, static_cast<Law>(law), a, 0.375, 2000)) {
                hash = std::rotl(hash, 7) * 31 + std::bit_cast<std::uint64_t>(x);
            }
        }
    }
    EXPECT_EQ(hash, 2011243437564992970U);
}

#ifdef HAS_SOBOL

struct Point {
    EAGLE_HD void operator()(auto& out, auto& random) const { random.uniforms(out); }
};

struct Mixed {
    EAGLE_HD void operator()(auto& out, auto& random) const {
        out[0] = random.normal();
        out[1] = eagle::convert<double>(random.integer(7));
    }
};

template <class Body, int N> std::vector<Vec<double, N>> pointsOf(const eagle::Sobol& sobol) {
    const Array<Vec<double, N>> out(sobol.device(), sobol.size());
    eagle::forEach(sobol.device(), Body{}, out, sobol);
    return out.download();
}

TEST_P(Generators, SobolPointsFillEveryBoxOnce) {
    for (const std::uint64_t first : {0ULL, 0xFFFFFC00ULL}) {
        const auto points = pointsOf<Point, 5>(eagle::Sobol(device, 1024, 5, 7, 0, first));
        const auto boxes = [&](int a, int across, int b, int up) {
            std::set<int> filled;
            for (const auto& x : points)
                filled.insert(static_cast<int>(x[a] * across) * up + static_cast<int>(x[b] * up));
            return filled.size();
        };
        for (int axis = 0; axis < 5; ++axis) EXPECT_EQ(boxes(axis, 1024, 0, 1), 1024);
        for (int across = 2; across < 1024; across *= 2) EXPECT_EQ(boxes(0, across, 1, 1024 / across), 1024);
    }
}

TEST_P(Generators, SobolVariatesKeepThePointsOrder) {
    const eagle::Sobol sobol(device, 4096, 2, 7);
    const auto points = pointsOf<Point, 2>(sobol);
    sobol.reseed(7);
    const auto variates = pointsOf<Mixed, 2>(sobol);
    for (std::size_t i = 0; i < points.size(); ++i) {
        ASSERT_NEAR(normalChance(variates[i][0]) / points[i][0], 1, 1e-14);
        ASSERT_EQ(variates[i][1], std::floor(8 * points[i][1]));
    }
    sobol.reseed(8);
    EXPECT_NE((pointsOf<Point, 2>(sobol)[0][0]), points[0][0]);
}

TEST(NormalQuantile, HoldsInTheFarTails) {
    using Variates = eagle::detail::Variates<double, 1>;
    for (int bit = 12; bit < 64; ++bit) {
        const std::uint64_t bits = 1ULL << bit;
        EXPECT_NEAR(normalChance(Variates::normalQuantile(bits)) / Variates::uniform(bits), 1, 1e-13);
        EXPECT_EQ(Variates::normalQuantile(~bits), -Variates::normalQuantile(bits));
    }
}

TEST_P(Generators, SobolRefusesWhatItDoesNotHave) {
    EXPECT_TRUE(throwsSaying({"than its 4 dimensions"}, [&] { pointsOf<Point, 5>(eagle::Sobol(device, 9, 4, 1)); }));
    EXPECT_TRUE(throwsSaying({"dimensions is 0"}, [&] { eagle::Sobol(device, 9, 0, 1); }));
    EXPECT_TRUE(throwsSaying({"last index, 4294967295"}, [&] { eagle::Sobol(device, 2, 1, 1, 0, UINT32_MAX); }));
}

#endif

}  // namespace
