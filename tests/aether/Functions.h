// Every function of aether/Math.h as one body, with its reference in long double and operands to try it on.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/Backends.h"

namespace functions {

using eagle::Array;

// clang-format off
enum Function : std::uint8_t {
    Add, Subtract, Multiply, Divide, Abs, Min, Max, Floor, Fma, Sqrt, Rsqrt, Sin, Cos, Tan, Atan2, Exp, Log, Pow, Tanh,
    IsFinite
};

inline constexpr const char* names[] = {
    "add", "subtract", "multiply", "divide", "abs", "min", "max", "floor", "fma", "sqrt", "rsqrt", "sin", "cos", "tan",
    "atan2", "exp", "log", "pow", "tanh", "isfinite"};
// clang-format on

struct Apply {
    Function function;

    template <class T> EAGLE_HD T value(const auto& x, const auto& y) const {
        // clang-format off
        switch (function) {
            case Add: return x + y;
            case Subtract: return x - y;
            case Multiply: return x * y;
            case Divide: return x / y;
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

    EAGLE_HD void operator()(auto& x, const auto& y) const { x = value<std::remove_reference_t<decltype(x)>>(x, y); }
};

inline long double exact(Function function, long double x, long double y) {
    // clang-format off
    switch (function) {
        case Add: return x + y;
        case Subtract: return x - y;
        case Multiply: return x * y;
        case Divide: return x / y;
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

}  // namespace functions
