// The oracle throughout is the compiler's own arithmetic on one lane.
#include <aether/aether.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <tuple>

namespace {

using aether::Packet;
using aether::PacketMask;
using aether::Vec;

constexpr int narrow = aether::detail::lanesFor<double>;
constexpr int wide = aether::detail::lanesFor<float>;  // at which doubles take two registers

template <class T, int W> Packet<T, W> draw(std::mt19937& random, int low, int high) {
    Packet<T, W> packet{};
    for (int lane = 0; lane < W; ++lane) {
        const int whole = std::uniform_int_distribution(low, high)(random);
        packet.set(lane, std::is_floating_point_v<T> ? static_cast<T>(whole / 4.0) : static_cast<T>(whole));
    }
    return packet;
}

/// The operation gives the same type and value in each lane as on plain numbers, with packets on either side or both.
template <class A, class B, int W, class Operation>
void expectAsLanes(Operation operation, int low = -9, int high = 9) {
    std::mt19937 random(7);
    for (int round = 0; round < 40; ++round) {
        const auto a = draw<A, W>(random, std::is_signed_v<A> ? -200 : 0, 200);
        const auto b = draw<B, W>(random, low, high);
        const auto both = operation(a, b);
        const auto plainRight = operation(a, b[0]);
        static_assert(std::is_same_v<typename decltype(both)::value_type, decltype(operation(a[0], b[0]))>);
        for (int lane = 0; lane < W; ++lane) {
            ASSERT_EQ(both[lane], operation(a[lane], b[lane]));
            ASSERT_EQ(plainRight[lane], operation(a[lane], b[0]));
        }
    }
}

template <class A, class B, int W> void expectArithmetic() {
    expectAsLanes<A, B, W>([](auto a, auto b) { return -a + b * b - (b - a); });
    expectAsLanes<A, B, W>([](auto a, auto b) { return a / b; }, 1, 9);
    expectAsLanes<A, B, W>(
        [](auto a, auto b) { return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (b != a) + 16 * (b > a); });
    expectAsLanes<A, B, W>([](auto a, auto b) { return (a >= b && !b) || (a && b > 2); });
    expectAsLanes<A, B, W>([](auto a, auto b) { return aether::select(b, a, b); });
    expectAsLanes<A, B, W>([](auto a, auto b) { return a *= b; }, 0, 9);
}

TEST(Packet, PromotesAndComputesAsItsLanesWould) {
    expectArithmetic<double, double, narrow>();
    expectArithmetic<float, double, wide>();
    expectArithmetic<int, float, narrow>();
    expectArithmetic<std::int64_t, std::int8_t, narrow>();
    expectArithmetic<std::uint8_t, std::int16_t, wide>();
}

/// Every pair of the type's extremes, in each lane by turns, and a choice and a flag made from the answer.
template <class T, int W> void expectComparisons() {
    using Limits = std::numeric_limits<T>;
    const T values[] = {Limits::lowest(), static_cast<T>(-0.0), 0, 1, Limits::max(), Limits::quiet_NaN()};
    const auto answers = [](auto a, auto b) {
        return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * (a >= b) + 32 * (a > b) +
               aether::select(aether::select(a < 1, b < 1, b > 1), 64, 0);
    };
    for (int first = 0; first < 36; ++first) {
        Packet<T, W> a{};
        Packet<T, W> b{};
        for (int lane = 0; lane < W; ++lane) {
            a.set(lane, values[(first + lane) % 6]);
            b.set(lane, values[(first + lane) / 6 % 6]);
        }
        const auto got = answers(a, b);
        for (int lane = 0; lane < W; ++lane) ASSERT_EQ(got[lane], answers(a[lane], b[lane]));
    }
}

template <class... T> void expectComparisonsAtEachWidth() {
    ((expectComparisons<T, narrow>(), expectComparisons<T, wide>()), ...);
}

TEST(Packet, ComparesExtremesAsItsLanesWould) {
    expectComparisonsAtEachWidth<float, double, int, unsigned, std::int64_t, std::uint64_t>();
    expectComparisons<double, 2>();
    expectComparisons<double, 32>();
}

template <class A, class B, int W> void expectBitwise() {
    expectAsLanes<A, B, W>([](auto a, auto b) { return (~a & b) ^ (a | 3); }, 0, 99);
    expectAsLanes<A, B, W>([](auto a, auto b) { return (a << b) + (a >> b); }, 0, 7);
    expectAsLanes<A, B, W>([](auto a, auto b) { return a % b; }, 1, 9);
    expectAsLanes<A, B, W>([](auto a, auto b) { return a <<= b; }, 0, 7);
    expectAsLanes<A, B, W>([](auto a, auto) { return ++a; });
    expectAsLanes<A, B, W>([](auto a, auto) { return a--; });
}

TEST(Packet, HasTheIntegerOperators) {
    expectBitwise<std::uint64_t, unsigned, narrow>();
    expectBitwise<int, int, wide>();
    expectBitwise<std::int8_t, std::uint16_t, narrow>();
}

TEST(PacketMask, BitwiseOperatorsGiveIntsAsThoseOfBoolsDo) {
    const auto counted = [](auto a, auto b) {
        auto hits = (a > 0) & (b > 0);
        hits += (a > 1) | (b > 1);
        hits = hits + ((a > 2) ^ (b > 2));
        return hits;
    };
    const auto assigned = [](auto a, auto b) {
        auto flag = a > 0;
        flag &= b > 0;
        flag |= a > b;
        flag ^= a > 2;
        return flag;
    };
    expectAsLanes<double, double, narrow>(counted);
    expectAsLanes<int, float, wide>(counted);
    expectAsLanes<double, double, narrow>(assigned);
    expectAsLanes<int, float, wide>(assigned);
}

TEST(Packet, HoldsAnEnumOfBools) {
    enum class Side : bool { Left, Right };
    Packet<Side, wide> side = Side::Left;
    side.set(1, Side::Right);
    const auto sign = select(side == Side::Right, 1, -1);
    EXPECT_EQ(sign[0], -1);
    EXPECT_EQ(sign[1], 1);
}

TEST(Packet, IntegerDivisionDoesNotTrap) {
    const volatile int zero = 0;
    const volatile int minusOne = -1;
    Packet<int, narrow> dividend = 12;
    Packet<int, narrow> divisor = 5;
    for (const int bad : {+zero, +minusOne}) {
        dividend.set(0, std::numeric_limits<int>::min());
        divisor.set(0, bad);
        EXPECT_EQ((dividend / divisor)[1], 2);
        EXPECT_EQ((dividend % divisor)[1], 2);
    }
}

// The standard library asks whether a const packet can be assigned, which must not set off the advice against it.
TEST(Packet, WorksInPairsAndTuples) {
    using Lanes = Packet<double, narrow>;
    const Lanes x = 1;
    const Vec v{x, x + 1};
    std::pair<Lanes, Vec<Lanes, 2>> pair{};
    pair = {x + 4, v};
    std::tie(pair.first, pair.second) = std::tie(v[1], v);
    EXPECT_EQ(pair.first[1], 2);
    EXPECT_EQ(pair.second[0][1], 1);
}

TEST(Packet, KeepsTheSignOfZero) {
    EXPECT_TRUE(std::signbit(Packet<double, narrow>(-0.0)[1]));
    EXPECT_TRUE(std::signbit((-Packet<float, wide>(0.0F))[1]));
    EXPECT_FALSE(std::signbit(aether::abs(Packet<double, wide>(-0.0))[wide - 1]));
}

TEST(PacketMask, IsNoBoolButAssignsToFlags) {
    static_assert(!std::is_convertible_v<PacketMask<narrow>, bool>);
    Packet<double, narrow> x = 0;
    x.set(1, 5);
    const Packet<std::uint8_t, narrow> flags = x > 1;
    EXPECT_EQ(flags[0], 0);
    EXPECT_EQ(flags[1], 1);
    EXPECT_TRUE(aether::any(flags));
    EXPECT_FALSE(aether::all(flags));
    EXPECT_TRUE(aether::all(x >= 0));
    EXPECT_FALSE(aether::any(x < 0));
}

TEST(Vec, HasVectorAlgebra) {
    constexpr Vec<double, 3> a{1, 2, 2};
    constexpr Vec<double, 3> b{0, 3, -4};
    EXPECT_EQ(2 * a - b / 2 + -a, (Vec{1.0, 0.5, 4.0}));
    EXPECT_EQ(dot(a, b), -2);
    EXPECT_EQ(norm(b), 5);
    EXPECT_EQ(cross(a, b), (Vec{-14.0, 4.0, 3.0}));
    EXPECT_NE(a, b);
    EXPECT_EQ(std::accumulate(a.begin(), a.end(), 0.0), 5);
}

TEST(Vec, MixesPacketsWithPlainNumbers) {
    Packet<double, narrow> x = 1;
    x.set(1, 3);
    auto v = Vec{x, 4.0};
    v *= v[0];
    v = aether::select(x > 2, v, Vec{-1.0, -2.0});
    EXPECT_EQ(v[1][0], -2);
    EXPECT_EQ(norm(v)[1], 15);
}

TEST(RepeatUntil, AGeneratedPassMayReachItsStateThroughACapture) {
    Packet<double, narrow> x = 3;
    x.set(1, 10);
    aether::detail::repeatListed(64, [&](auto&) { return (x *= 0.5) <= 1; }, x);
    EXPECT_EQ(x[0], 0.75);
    EXPECT_EQ(x[1], 0.625);
}

TEST(Maths, TakesPlainTypesThatFitNoLane) {
    EXPECT_EQ(aether::sqrt(0x1p2000L), 0x1p1000L);
    EXPECT_TRUE(aether::isfinite(0x1p2000L));
    EXPECT_EQ(aether::convert<double>(aether::SampleIndex(7)), 7);
}

TEST(RepeatUntil, FreezesEachLaneAndSaysWhichEnded) {
    Packet<double, narrow> x = 3;
    x.set(1, 1e6);
    auto passes = aether::like(x, 0);
    const auto ended = aether::repeatUntil(
        10,
        [](auto& value, auto& count) {
            ++count;
            return (value *= 0.5) <= 1;
        },
        x, passes);
    EXPECT_TRUE(ended[0]);
    EXPECT_EQ(x[0], 0.75);
    EXPECT_EQ(passes[0], 2);
    EXPECT_FALSE(ended[1]);
    EXPECT_EQ(x[1], 1e6 / 1024);
    EXPECT_EQ(passes[1], 10);
}

}  // namespace
