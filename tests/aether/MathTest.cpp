// Enforces the bounds of docs/maths.md against the C library's long double functions.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/Backends.h"

namespace {

using eagle::Array;

enum Function : std::uint8_t {
    Abs,
    Min,
    Max,
    Floor,
    Fma,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Tan,
    Atan2,
    Exp,
    Log,
    Pow,
    Tanh,
    IsFinite
};

struct Apply {
    Function function;

    template <class T> EAGLE_HD T value(const T& x, const T& y) const {
        // clang-format off
        switch (function) {
            case Abs: return eagle::abs(x);
            case Min: return eagle::min(x, y);
            case Max: return eagle::max(x, y);
            case Floor: return eagle::floor(x);
            case Fma: return eagle::fma(x, y, -x);
            case Sqrt: return eagle::sqrt(x);
            case Rsqrt: return eagle::rsqrt(x);
            case Sin: return eagle::sin(x);
            case Cos: return eagle::cos(x);
            case Tan: return eagle::tan(x);
            case Atan2: return eagle::atan2(x, y);
            case Exp: return eagle::exp(x);
            case Log: return eagle::log(x);
            case Pow: return eagle::pow(x, y);
            case Tanh: return eagle::tanh(x);
            default: return eagle::isfinite(x);
        }
        // clang-format on
    }

    EAGLE_HD void operator()(auto& x, const auto& y) const { x = value(x, y); }
};

template <class T> struct ApplyToOne : Apply {
    EAGLE_HD void operator()(T& x, T y) const { x = value(x, y); }
};

long double exact(Function function, long double x, long double y) {
    // clang-format off
    switch (function) {
        case Abs: return std::fabs(x);
        case Min: return std::isunordered(x, y) ? NAN : std::min(x, y);
        case Max: return std::isunordered(x, y) ? NAN : std::max(x, y);
        case Floor: return std::floor(x);
        case Fma: return std::fma(x, y, -x);
        case Sqrt: return std::sqrt(x);
        case Rsqrt: return 1 / std::sqrt(x);
        case Sin: return std::sin(x);
        case Cos: return std::cos(x);
        case Tan: return std::tan(x);
        case Atan2: return std::atan2(x, y);
        case Exp: return std::exp(x);
        case Log: return std::log(x);
        case Pow: return std::pow(x, y);
        case Tanh: return std::tanh(x);
        default: return std::isfinite(x);
    }
    // clang-format on
}

struct Case {
    const char* name;
    Function function;
    double ulps;
};

const Case cases[] = {{"abs", Abs, 0},     {"min", Min, 0},       {"max", Max, 0},     {"floor", Floor, 0},
                      {"fma", Fma, 0.501}, {"sqrt", Sqrt, 0.501}, {"rsqrt", Rsqrt, 2}, {"sin", Sin, 4},
                      {"cos", Cos, 4},     {"tan", Tan, 4},       {"atan2", Atan2, 4}, {"exp", Exp, 4},
                      {"log", Log, 4},     {"pow", Pow, 4},       {"tanh", Tanh, 4},   {"isfinite", IsFinite, 0}};

/// Every pair of special values, then everyday values mixed with ones from the whole range of exponents.
template <class T> std::pair<std::vector<T>, std::vector<T>> operands() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> special{Limits::quiet_NaN()};
    for (const T value :
         {T(0), T(1), T(0.5), T(2), T(3), Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity()}) {
        special.insert(special.end(), {value, -value});
    }
    std::vector<T> x;
    std::vector<T> y;
    for (const T first : special) {
        x.insert(x.end(), special.size(), first);
        y.insert(y.end(), special.begin(), special.end());
    }
    std::mt19937_64 random(3);
    const auto draw = [&] {
        const T everyday = std::uniform_real_distribution<T>(-1, 1)(random);
        const int span = random() % 4 == 0 ? Limits::max_exponent : 10;
        return std::ldexp(everyday, std::uniform_int_distribution(-span, span)(random));
    };
    for (int k = 0; k < 30'000; ++k) {
        x.push_back(draw());
        y.push_back(draw());
    }
    return {x, y};
}

template <class T> long double ulpsBetween(T got, long double wanted) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(wanted) || std::isnan(got)) return std::isnan(wanted) == std::isnan(got) ? 0 : INFINITY;
    if (std::abs(wanted) > Limits::max()) {
        return std::abs(got) >= Limits::max() && (got > 0) == (wanted > 0) ? 0 : INFINITY;
    }
    const int exponent =
        wanted == 0 ? Limits::min_exponent - 1 : std::max(std::ilogb(wanted), Limits::min_exponent - 1);
    return std::abs(got - wanted) / std::ldexp(1.0L, exponent - (Limits::digits - 1));
}

template <class T, class Body>
std::vector<T> applied(const eagle::Device& device, Body body, const std::vector<T>& x, const std::vector<T>& y) {
    const Array<T> result(device, x);
    eagle::forEach(device, body, result, eagle::in(Array<T>(device, y)));
    return result.download();
}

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
                << each.name << '(' << x[worst] << ", " << y[worst] << ") gave " << got[worst];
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
                << each.name << '(' << shuffled[0][i] << ", " << shuffled[1][i] << ')';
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
