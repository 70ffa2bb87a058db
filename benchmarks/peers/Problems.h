// The two problems that every library solves, each with its right answers and the error that it is to be solved to.
// diffrax_peer.py states the same two.
#pragma once

#include <aether/aether.h>

#include <cmath>
#include <numbers>
#include <vector>

namespace peers {

using aether::Vec;

/// An initial value problem with one parameter.
template <int N> struct Sample {
    Vec<double, N> start;
    double parameter;
};

/// σ = 10 and β = 8/3, with ρ evenly over 0 to 21.
struct Lorenz {
    static constexpr const char* name = "Lorenz sweep";
    static constexpr int components = 3;
    static constexpr int checkedComponents = 3;
    static constexpr double end = 1;
    static constexpr double firstStep = 0.01;
    static constexpr double allowedError = 4e-8;  // about what Tsitouras 5(4) makes at tolerances of 1e-8

    static Sample<3> sample(std::size_t i, std::size_t n) { return {{1, 0, 0}, 21.0 * i / (n - 1)}; }

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& rho) const {
        dydt = {10.0 * (y[1] - y[0]), y[0] * (rho - y[2]) - y[1], y[0] * y[1] - 8.0 / 3 * y[2]};
    }

    /// By classical Runge-Kutta, with steps so short that it is right to 1e-11.
    static Vec<double, 3> answer(const Sample<3>& sample) {
        constexpr int steps = 10'000;
        constexpr double h = end / steps;
        const auto slope = [&](const Vec<double, 3>& y) {
            Vec<double, 3> dydt{};
            Lorenz{}(0.0, y, dydt, sample.parameter);
            return dydt;
        };
        Vec<double, 3> y = sample.start;
        for (int step = 0; step < steps; ++step) {
            const auto a = slope(y);
            const auto b = slope(y + h / 2 * a);
            const auto c = slope(y + h / 2 * b);
            y += h / 6 * (a + 2 * (b + c) + slope(y + h * c));
        }
        return y;
    }
};

/// Orbits with μ = a = 1, from periapsis. The parameter is the eccentricity, which the slope does not need.
struct Kepler {
    static constexpr const char* name = "Kepler orbits";
    static constexpr int components = 6;
    static constexpr int checkedComponents = 3;
    static constexpr double end = 64;
    static constexpr double firstStep = 0.01;
    static constexpr double allowedError = 2e-7;  // about what Fehlberg 7(8) makes at tolerances of 1e-10

    /// Multiples of irrational numbers stand in for random ones, so that any language can make the same orbits.
    static Sample<6> sample(std::size_t i, std::size_t /*n*/) {
        const auto uniform = [i](double prime) { return std::fmod((i + 1.0) * std::sqrt(prime), 1.0); };
        const double e = 0.9 * uniform(2);
        const double z = 2 * uniform(3) - 1;
        const double longitude = 2 * std::numbers::pi * uniform(5);
        const double roll = 2 * std::numbers::pi * uniform(7);
        const Vec east{-std::sin(longitude), std::cos(longitude), 0.0};
        const Vec out{std::sqrt(1 - z * z) * east[1], -std::sqrt(1 - z * z) * east[0], z};
        const auto r = (1 - e) * out;
        const auto v = std::sqrt((1 + e) / (1 - e)) * (std::cos(roll) * east + std::sin(roll) * cross(out, east));
        return {{r[0], r[1], r[2], v[0], v[1], v[2]}, e};
    }

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto&... /*unused*/) const {
        const auto inverse = aether::rsqrt(y[0] * y[0] + y[1] * y[1] + y[2] * y[2]);
        const auto pull = -inverse * inverse * inverse;
        dydt = {y[3], y[4], y[5], pull * y[0], pull * y[1], pull * y[2]};
    }

    /// The position, from Kepler's equation.
    static Vec<double, 3> answer(const Sample<6>& sample) {
        const auto& [y, e] = sample;
        const double mean = std::fmod(end, 2 * std::numbers::pi);
        double anomaly = std::numbers::pi;
        for (int pass = 0; pass < 12; ++pass) {
            anomaly -= (anomaly - e * std::sin(anomaly) - mean) / (1 - e * std::cos(anomaly));
        }
        return (std::cos(anomaly) - e) / (1 - e) * Vec{y[0], y[1], y[2]} +
               (1 - e) * std::sin(anomaly) * Vec{y[3], y[4], y[5]};
    }
};

}  // namespace peers
