// Paths of Heston's model: a year of 252 Euler steps in the log price and the variance, with two normals a step.
#pragma once

#include <eagle/eagle.h>

namespace bench {

/// The payoff of a call at the money, from a function that gives pairs of normals.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Real, class Normals> EAGLE_HD Real hestonPayoff(Normals normals) {
    constexpr double dt = 1.0 / 252;
    constexpr double reversion = 2;
    constexpr double level = 0.04;
    constexpr double volatility = 0.3;
    constexpr double correlation = -0.6;
    constexpr double rest = 0.8;  // √(1 - correlation²)
    Real x = 0;
    Real variance = level;
    EAGLE_ROLLED
    for (int step = 0; step < 252; ++step) {
        const auto z = normals();
        const Real v = eagle::select(variance > 0, variance, 0.0) * dt;
        const Real spread = eagle::sqrt(v);
        x += spread * z[0] - 0.5 * v;
        variance += reversion * (level * dt - v) + volatility * spread * (correlation * z[0] + rest * z[1]);
    }
    return eagle::max(eagle::exp(x) - 1, 0.0);
}

struct Heston {
    template <class Real> EAGLE_HD void operator()(Real& payoff, auto& random) const {
        payoff = hestonPayoff<Real>([&] { return random.template normals<2>(); });
    }
};

struct PlainHeston {
    double* payoffs;

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Random, class Add> EAGLE_HD void operator()(std::size_t i, Random& random, Add /*add*/) const {
        payoffs[i] = hestonPayoff<double>(Pairs<Random>{random});
    }

    template <class Random> struct Pairs {
        Random& random;

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
        EAGLE_HD eagle::Vec<double, 2> operator()() const { return random.normals(); }
    };
};

}  // namespace bench
