// Enforces the bounds of docs/maths.md against the C library's long double functions.
#include "Functions.h"

namespace {

using namespace functions;

template <class T> struct ApplyToOne : Apply {
    EAGLE_HD void operator()(T& x, T y) const { x = value<T>(x, y); }
};

struct Case {
    Function function;
    double ulps;
};

const Case cases[] = {{Abs, 0},   {Min, 0}, {Max, 0},  {Floor, 0},   {Fma, 0.501}, {Sqrt, 0.501},
                      {Rsqrt, 2}, {Sin, 4}, {Cos, 4},  {Tan, 4},     {Atan2, 4},   {Exp, 4},
                      {Log, 4},   {Pow, 4}, {Tanh, 4}, {IsFinite, 0}};

template <class T> void expectBounds(const eagle::Device& device) {
    static_assert(eagle::takesPackets<Apply, T, T> && !eagle::takesPackets<ApplyToOne<T>, T, T>);
    const auto [x, y] = operands<T>();
    for (const Case& each : cases) {
        for (const auto& got :
             {applied(device, Apply{each.function}, x, y), applied(device, ApplyToOne<T>{{each.function}}, x, y)}) {
            std::vector<long double> ulps(x.size());
            for (std::size_t i = 0; i < x.size(); ++i) {
                ulps[i] = ulpsBetween(got[i], exact(each.function, x[i], y[i]));
            }
            const auto worst = std::max_element(ulps.begin(), ulps.end()) - ulps.begin();
            EXPECT_LE(ulps[worst], each.ulps)
                << names[each.function] << '(' << x[worst] << ", " << y[worst] << ") gave " << got[worst];
        }
    }
}

template <class T> void expectNoNeighbourEffects(const eagle::Device& device) {
    auto [x, y] = operands<T>();
    for (const Case& each : cases) {
        const auto before = applied(device, Apply{each.function}, x, y);
        auto shuffled = std::vector{x, y, before};
        for (auto& values : shuffled) std::shuffle(values.begin(), values.end(), std::mt19937(5));
        const auto after = applied(device, Apply{each.function}, shuffled[0], shuffled[1]);
        for (std::size_t i = 0; i < x.size(); ++i) {
            ASSERT_TRUE(support::sameBits(after[i], shuffled[2][i]))
                << names[each.function] << '(' << shuffled[0][i] << ", " << shuffled[1][i] << ')';
        }
    }
}

struct Convert {
    EAGLE_HD void operator()(const auto& x, auto& small, auto& whole, auto& positive) const {
        small = eagle::convert<std::int8_t>(x);
        whole = eagle::convert<int>(x);
        positive = eagle::convert<std::uint64_t>(x);
    }
};

BACKEND_SUITE(Math);

TEST_P(Math, DoublesStayWithinTheStatedBounds) { expectBounds<double>(device); }
TEST_P(Math, FloatsStayWithinTheStatedBounds) { expectBounds<float>(device); }

TEST_P(Math, AResultDoesNotDependOnTheOtherLanes) {
    expectNoNeighbourEffects<double>(device);
    expectNoNeighbourEffects<float>(device);
}

TEST_P(Math, ConvertTruncatesAndSaturates) {
    const Array<double> x(device, {2.9, -2.9, 300.0, 0x1p31, -1e30, INFINITY, NAN});
    const Array<std::int8_t> small(device, x.size());
    const Array<int> whole(device, x.size());
    const Array<std::uint64_t> positive(device, x.size());
    eagle::forEach(device, Convert{}, eagle::in(x), small, whole, positive);
    EXPECT_EQ(small.download(), (std::vector<std::int8_t>{2, -2, 127, 127, -128, 127, -128}));
    EXPECT_EQ(whole.download(), (std::vector{2, -2, 300, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN}));
    EXPECT_EQ(positive.download(), (std::vector<std::uint64_t>{2, 0, 300, 1ULL << 31, 0, UINT64_MAX, 0}));
}

TEST(MathNames, DoNotClashWithTheStandardOnes) {
    using namespace eagle;
    using namespace std;
    EXPECT_EQ(sqrt(4.0) + abs(-1) + pow(2.0, 3) + max(1.0, 2.0) + floor(0.5F), 13);
}

}  // namespace
