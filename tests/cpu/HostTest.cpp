#include <eagle/cpu/Host.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <complex>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "support/Throws.h"

namespace {

using eagle::SampleIndex;
using eagle::cpu::Host;

const std::size_t sizes[] = {0, 1, 2, 3, 7, 8, 9, 31, 64, 1000, 100'003};

std::vector<std::uint8_t> randomFlags(std::size_t n, double share) {
    std::mt19937 random(n);
    std::vector<std::uint8_t> flags(n);
    for (auto& flag : flags) flag = std::bernoulli_distribution(share)(random) ? 1 + random() % 255 : 0;
    return flags;
}

TEST(Host, LaunchVisitsEachSampleOnce) {
    for (const std::size_t n : sizes) {
        std::vector<int> visits(n);
        Host::launch(n, [&](SampleIndex i) { ++visits[i]; });
        EXPECT_EQ(visits, std::vector(n, 1));
    }
}

TEST(Host, UsesTheOpenMpThreads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(3);
    const int allowed = eagle::cpu::detail::defaultThreads();  // a container's quota may be less
    std::atomic<int> team = 0;
    Host::launch(100, [&](SampleIndex) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        team = omp_get_num_threads();
    });
    omp_set_num_threads(before);
    EXPECT_EQ(team, allowed);
}

TEST(Host, EachCallerInAParallelRegionGetsItsWholeLaunch) {
    for (const int levels : {1, 2}) {
        omp_set_max_active_levels(levels);
        std::vector visits(3, std::vector<int>(10'001));
#pragma omp parallel for num_threads(3)
        for (int caller = 0; caller < 3; ++caller) {  // NOLINT(modernize-loop-convert)
            Host::launch(visits[caller].size(), [&](SampleIndex i) { ++visits[caller][i]; });
        }
        EXPECT_EQ(visits, std::vector(3, std::vector(10'001, 1)));
    }
    omp_set_max_active_levels(1);
}

TEST(Host, AnExceptionReachesTheCallerWithItsType) {
    const auto body = [](SampleIndex i) {
        if (i % 1000 == 999) throw std::out_of_range("bad sample");
    };
    EXPECT_THROW(Host::launch(50'000, body), std::out_of_range);
    EXPECT_THROW(Host::packetLaunch(50'000, [](auto) { throw std::out_of_range("bad packet"); }), std::out_of_range);
}

TEST(Host, FlagsChooseTheSamples) {
    for (const std::size_t n : sizes) {
        const auto flags = randomFlags(n, 0.3);
        const std::vector<bool> bits(flags.begin(), flags.end());
        std::vector<int> got(n);
        Host::launchIf(n, flags, [&](SampleIndex i) { got[i] += 1; });
        Host::launchIf(n, bits, [&](SampleIndex i) { got[i] += 10; });
        Host::launchIfNot(n, flags.data(), [&](SampleIndex i) { got[i] += 100; });
        for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(got[i], flags[i] != 0 ? 11 : 100);
    }
}

TEST(Host, RefusesTooFewFlagsAndNegativeCounts) {
    const auto body = [](SampleIndex) { ADD_FAILURE(); };
    EXPECT_TRUE(support::throwsSaying({"Host::launchIf", "5 samples", "4 flags"},
                                      [&] { Host::launchIf(5, std::vector(4, 1), body); }));
    EXPECT_TRUE(support::throwsSaying({"Host::launch", "negative: -1"}, [&] { Host::launch(-1, body); }));
}

template <class T> void expectPacketsDouble() {
    for (const std::size_t n : sizes) {
        std::vector<T> x(n);  // exactly n long, so that a sanitizer sees any overrun
        for (std::size_t i = 0; i < n; ++i) x[i] = static_cast<T>(i % 100);
        std::vector<T> y(n);
        Host::packetLaunch<T>(
            n, [&](auto packet) { Host::packetStore(y.data(), packet, Host::packetLoad(x.data(), packet) * T(2)); });
        for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(y[i], static_cast<T>(2 * (i % 100)));
    }
}

TEST(Host, PacketsWorkForAnyElementType) {
    expectPacketsDouble<double>();
    expectPacketsDouble<float>();
    expectPacketsDouble<std::uint8_t>();
    expectPacketsDouble<std::int64_t>();
    expectPacketsDouble<long double>();
    expectPacketsDouble<std::complex<double>>();
}

TEST(Host, ATypeWithNoSimdFormRunsOneSampleAPacket) {
    std::vector<std::string> words{"a", "b", "c"};
    Host::packetLaunch<std::string>(words.size(), [&](auto packet) {
        static_assert(decltype(packet)::width == 1);
        Host::packetStore(words.data(), packet, Host::packetLoad(words.data(), packet) + "!");
    });
    EXPECT_EQ(words, (std::vector<std::string>{"a!", "b!", "c!"}));
}

TEST(Host, VectorsLoadAsVectorsOfPackets) {
    std::vector<aether::Vec<double, 2>> points{{3, 4}, {6, 8}, {0, 2}};
    Host::packetLaunch(points.size(), [&](auto packet) {
        const auto point = Host::packetLoad(points.data(), packet);
        Host::packetStore(points.data(), packet, point * norm(point));
    });
    EXPECT_EQ(points, (std::vector<aether::Vec<double, 2>>{{15, 20}, {60, 80}, {0, 4}}));
}

TEST(Host, FlaggedPacketsTouchOnlyTheirActiveLanes) {
    for (const std::size_t n : sizes) {
        const auto flags = randomFlags(n, 0.1);
        std::vector<double> x(n);
        for (std::size_t i = 0; i < n; ++i) x[i] = flags[i] != 0 ? 1 : -1;
        Host::packetLaunchIf(n, flags, [&](auto packet, auto mask) {
            EXPECT_TRUE(eagle::any(mask));
            for (int lane = 0; lane < packet.width; ++lane) {
                EXPECT_EQ(mask[lane], packet.first() + lane < n && flags[packet.first() + lane] != 0);
            }
            const auto value = Host::packetLoad(x.data(), packet);
            EXPECT_TRUE(eagle::all(value == 1));
            Host::packetStore(x.data(), packet, value + 1);
        });
        Host::packetLaunchIfNot(n, flags, [&](auto packet, auto) {
            Host::packetStore(x.data(), packet, Host::packetLoad(x.data(), packet) * 3);
        });
        for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(x[i], flags[i] != 0 ? 2 : -3);
    }
}

}  // namespace
