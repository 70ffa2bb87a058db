// Philox against its published vectors, and each variate against the C library in long double.
#include <eagle/random/Random.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

namespace {

using aether::Vec;
using aether::detail::getLane;
using aether::detail::lanesFor;
using eagle::detail::Variates;
using Block = Vec<std::uint64_t, 2>;

template <int W> void expectPhilox(const Block& counter, std::uint64_t key, const Block& expected) {
    const auto block =
        eagle::detail::philox(aether::detail::broadcast<W>(counter), eagle::detail::PhiloxKey::from(key));
    for (int lane = 0; lane < W; ++lane)
        EXPECT_TRUE(getLane(block, lane) == expected) << "lane " << lane << " of " << W;
}

TEST(Philox, GivesThePublishedVectors) {
    const auto expect = [](const Block& counter, std::uint64_t key, const Block& expected) {
        expectPhilox<1>(counter, key, expected);
        expectPhilox<lanesFor<double>>(counter, key, expected);
        expectPhilox<lanesFor<float>>(counter, key, expected);
    };
    expect({0, 0}, 0, {0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c});
    expect({UINT64_MAX, UINT64_MAX}, UINT64_MAX, {0x41c83b0e'408f276d, 0x6d5451fd'a20bc7c6});
    expect({0x85a308d3'243f6a88, 0x03707344'13198a2e}, 0x299f31d0'a4093822, {0x94fdcceb'd16cfe09, 0x24126ea1'5001e420});
}

TEST(Variates, UniformStopsShortOfBothEnds) {
    EXPECT_EQ((Variates<double, 1>::uniform(0)), 0x1p-53);
    EXPECT_EQ((Variates<double, 1>::uniform(UINT64_MAX)), 1 - 0x1p-53);
    EXPECT_EQ((Variates<float, 1>::uniform(0)), 0x1p-48F);
    EXPECT_EQ((Variates<float, 1>::uniform(UINT64_MAX)), 1 - 0x1p-24F);
}

/// Random bits, with as many again that lie near an end of the interval or a point where a formula changes.
std::vector<Block> trialBlocks() {
    std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
    const auto awkward = [&] {
        const std::uint64_t points[] = {0, 1ULL << 62, 1ULL << 63, 3ULL << 62, 0xB504F333F9DE6484};
        const std::uint64_t point = points[random() % std::size(points)];
        const auto offset = static_cast<std::int64_t>(random());
        return point + (offset >> random() % 64);
    };
    std::vector<Block> blocks{{0, 0}, {UINT64_MAX, UINT64_MAX}};
    for (int k = 0; k < 10'000; ++k) {
        blocks.push_back({random(), random()});
        blocks.push_back({awkward(), awkward()});
    }
    return blocks;
}

template <class T> void expectAccurateAndAlikeInPackets() {
    using One = Variates<T, 1>;
    constexpr int W = lanesFor<T>;
    long double worstExponential = 0;
    long double worstNormal = 0;
    for (const Block& block : trialBlocks()) {
        const long double exponential = -std::log(static_cast<long double>(One::uniform(block[0])));
        const long double radius = std::sqrt(2 * exponential);
        const long double angle = 2 * std::numbers::pi_v<long double> * One::uniform(block[1]);
        const Vec<T, 2> normals = One::normals(block);
        ASSERT_TRUE(std::isfinite(normals[0] + normals[1]) && One::exponential(block[0]) > 0);
        worstExponential = std::max(worstExponential, std::abs(One::exponential(block[0]) / exponential - 1));
        worstNormal = std::max({worstNormal, std::abs(normals[0] / radius - std::cos(angle)),
                                std::abs(normals[1] / radius - std::sin(angle))});

        const auto packet = aether::detail::broadcast<W>(block);
        ASSERT_TRUE(getLane(Variates<T, W>::normals(packet), W - 1) == normals);
        ASSERT_EQ((Variates<T, W>::exponential(packet[0])[0]), One::exponential(block[0]));
    }
    EXPECT_LT(worstExponential / std::numeric_limits<T>::epsilon(), 2);
    EXPECT_LT(worstNormal / std::numeric_limits<T>::epsilon(), 3);
}

TEST(Variates, DoublesMeetTheirErrorBounds) { expectAccurateAndAlikeInPackets<double>(); }
TEST(Variates, FloatsMeetTheirErrorBounds) { expectAccurateAndAlikeInPackets<float>(); }

}  // namespace
