// The closed-form derivatives of the functions in Functions.h, and points to check them at.
#pragma once

#include <array>

#include "Functions.h"

namespace functions {

/// By x and by y.
inline std::array<long double, 2> slopes(Function function, long double x, long double y) {
    // clang-format off
    switch (function) {
        case Add: return {1, 1};
        case Subtract: return {1, -1};
        case Multiply: return {y, x};
        case Divide: return {1 / y, -x / (y * y)};
        case Abs: return {std::copysign(1.0L, x), 0};
        case Min: return {x < y ? 1.0L : 0, x < y ? 0 : 1.0L};
        case Max: return {x > y ? 1.0L : 0, x > y ? 0 : 1.0L};
        case Fma: return {y - 1, x};
        case Sqrt: return {std::pow(x, -0.5L) / 2, 0};
        case Rsqrt: return {-std::pow(x, -1.5L) / 2, 0};
        case Sin: return {std::cos(x), 0};
        case Cos: return {-std::sin(x), 0};
        case Tan: return {std::pow(std::cos(x), -2), 0};
        case Atan2: return {y / (x * x + y * y), -x / (x * x + y * y)};
        case Exp: return {std::exp(x), 0};
        case Log: return {1 / x, 0};
        case Pow: return {y * std::pow(x, y) / x, std::pow(x, y) * std::log(x)};
        case Tanh: return {std::pow(std::cosh(x), -2), 0};
        default: return {0, 0};
    }
    // clang-format on
}

inline constexpr long double nudge = 1e-7L;

/// The second derivative by variables i and j, as a central difference of the first.
inline long double curvature(Function function, long double x, long double y, int i, int j) {
    const long double dx = j == 0 ? nudge : 0;
    const long double dy = nudge - dx;
    return (slopes(function, x + dx, y + dy)[i] - slopes(function, x - dx, y - dy)[i]) / (2 * nudge);
}

/// Calls `check(function, x, y)` for each function, with points inside its domain that a float holds exactly.
template <class Check> void forEachFunction(Check check) {
    for (int k = 0; k <= IsFinite; ++k) {
        const auto function = static_cast<Function>(k);
        const bool positive = function == Sqrt || function == Rsqrt || function == Log || function == Pow;
        const auto x = support::uniform<float>(37, positive ? 0.1 : -3, 3, k);
        const auto y = support::uniform<float>(37, -3, 3, 100 + k);
        SCOPED_TRACE(names[k]);
        check(function, std::vector<double>(x.begin(), x.end()), std::vector<double>(y.begin(), y.end()));
    }
}

template <class T> testing::AssertionResult near(T got, long double wanted, long double tolerance) {
    const auto value = static_cast<double>(got);
    if (std::abs(value - wanted) <= tolerance * (1 + std::abs(wanted))) return testing::AssertionSuccess();
    return testing::AssertionFailure() << value << " instead of " << wanted;
}

}  // namespace functions
