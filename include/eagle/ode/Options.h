// The span and accuracy of a solve.
#pragma once

#include <eagle/run/RunUntilDone.h>

#include <cmath>
#include <limits>

namespace eagle::ode {

struct Options {
    double from = 0;
    double to = std::numeric_limits<double>::quiet_NaN();  ///< required; it may lie before `from`

    /// A step is accepted if each component's estimated error is within absTol + relTol * |y|.
    double relTol = 1e-6;
    double absTol = 1e-9;

    double firstStep = 0;               ///< the length of the first trial; 0 takes a ten-thousandth of the span
    std::int64_t maxSteps = 1'000'000;  ///< trials for each sample, the rejected ones included
    std::optional<Progress> progress = std::nullopt;
};

namespace detail {

inline constexpr const char* solveName = "ode::solve";

/// Refuses options that make no sense for a state of this type.
template <class Real> void check(const Options& options) {
    using eagle::detail::fail;
    const auto fits = [](double value) { return std::abs(value) <= std::numeric_limits<Real>::max(); };
    const auto checkTime = [&](const char* name, double value) {
        if (!fits(value)) fail(solveName, name, " is ", value, "; it must be given, and finite in the state's type");
    };
    const auto checkSize = [&](const char* name, double value) {
        if (!fits(value) || value < 0) fail(solveName, name, " is ", value, "; it must be finite and not negative");
    };
    checkTime("from", options.from);
    checkTime("to", options.to);
    checkTime("to - from", options.to - options.from);
    checkSize("relTol", options.relTol);
    checkSize("absTol", options.absTol);
    checkSize("firstStep", options.firstStep);
    if (options.relTol == 0 && options.absTol == 0) {
        fail(solveName, "relTol and absTol are both 0; no step could meet that");
    }
    if (options.from != options.to && static_cast<Real>(options.from) == static_cast<Real>(options.to)) {
        fail(solveName, "from and to differ by ", options.to - options.from, ", which a float cannot tell apart at ",
             options.from, "; count time from 0, or use double");
    }
    eagle::detail::checkMaxSteps(solveName, options.maxSteps);
}

}  // namespace detail
}  // namespace eagle::ode
