// Two-body orbits by adaptive Fehlberg 7(8): a heavy step, and a number of steps that grows with the eccentricity.
#pragma once

#include <eagle/eagle.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

namespace bench {

using Orbit = aether::Vec<double, 6>;

inline constexpr double keplerEnd = 64;
inline constexpr double keplerTolerance = 1e-10;

struct Gravity {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        const auto inverse = eagle::rsqrt(y[0] * y[0] + y[1] * y[1] + y[2] * y[2]);
        const auto pull = -inverse * inverse * inverse;
        dydt = {y[3], y[4], y[5], pull * y[0], pull * y[1], pull * y[2]};
    }
};

/// The baseline's work for one sample, on either back end: the same method and controller as one would first write
/// them, with pow, sqrt and division in double.
struct KeplerLoop {
    double* y;
    std::size_t n;

    EAGLE_HD void operator()(std::size_t i) const {
        Orbit state;
        for (int c = 0; c < 6; ++c) state[c] = y[c * n + i];
        for (double t = 0, h = 1; t < keplerEnd;) {
            h = ::fmin(h, keplerEnd - t);
            Orbit next;
            const double ratio = attempt(state, h, next);
            if (ratio < 1) {
                t += h;
                state = next;
            }
            h *= ::fmin(5.0, ::fmax(0.2, 0.9 * ::pow(ratio, ratio < 1 ? -1.0 / 9 : -1.0 / 8)));
        }
        for (int c = 0; c < 6; ++c) y[c * n + i] = state[c];
    }

private:
    static constexpr int stages = eagle::ode::Fehlberg78::stages;

    /// Each stage's row of the table, and then the result's, by value so that GPU code can hold them.
    static constexpr auto rows() {
        aether::Vec<aether::Vec<double, stages>, stages + 1> table{};
        for (int j = 0; j < stages; ++j) {
            for (int s = 0; s < stages; ++s) table[s][j] = eagle::ode::Fehlberg78::coupling[s][j];
            table[stages][j] = eagle::ode::Fehlberg78::weights[j];
        }
        return table;
    }

    EAGLE_INLINE static double attempt(const Orbit& state, double h, Orbit& next) {
        constexpr auto table = rows();
        Orbit k[stages];
        next = state;
        EAGLE_UNROLL
        for (int s = 0; s < stages; ++s) {
            const double r2 = next[0] * next[0] + next[1] * next[1] + next[2] * next[2];
            const double pull = -1 / (r2 * ::sqrt(r2));
            k[s] = {next[3], next[4], next[5], pull * next[0], pull * next[1], pull * next[2]};
            Orbit sum = table[s + 1][s] * k[s];
            if (table[s + 1][s] == 0) sum = {-0.0, -0.0, -0.0, -0.0, -0.0, -0.0};
            EAGLE_UNROLL
            for (int j = 0; j < s; ++j) {
                if (table[s + 1][j] != 0) sum += table[s + 1][j] * k[j];
            }
            next = state + h * sum;
        }
        double ratio = 0;
        EAGLE_UNROLL
        for (int c = 0; c < 6; ++c) {
            const double error = ::fabs(h * (41.0 / 840) * (k[0][c] + k[10][c] - k[11][c] - k[12][c]));
            ratio =
                ::fmax(ratio, error / (keplerTolerance + keplerTolerance * ::fmax(::fabs(state[c]), ::fabs(next[c]))));
        }
        return ratio;
    }
};

struct ResetOrbit {
    EAGLE_HD void operator()(auto& y, const auto& start) const { y = start; }
};

class Kepler {
public:
    Kepler(const eagle::Device& device, std::size_t n) : start_(device, n), y_(device, n) {
        std::mt19937_64 random(1);
        std::uniform_real_distribution<double> uniform;
        std::normal_distribution<double> normal;
        const auto unit = [](const Point& p) { return p / norm(p); };
        const auto anyWay = [&] { return unit(Point{normal(random), normal(random), normal(random)}); };

        std::vector<Orbit> start;
        for (std::size_t i = 0; i < n; ++i) {
            const double e = 0.9 * uniform(random);
            const Point toPeriapsis = anyWay();
            const Point ahead = unit(cross(toPeriapsis, anyWay()));
            const Point r = (1 - e) * toPeriapsis;
            const Point v = std::sqrt((1 + e) / (1 - e)) * ahead;
            start.push_back({r[0], r[1], r[2], v[0], v[1], v[2]});

            const double mean = std::fmod(keplerEnd, 2 * std::numbers::pi);
            double anomaly = std::numbers::pi;
            for (int pass = 0; pass < 12; ++pass) {
                anomaly -= (anomaly - e * std::sin(anomaly) - mean) / (1 - e * std::cos(anomaly));
            }
            exact_.push_back((std::cos(anomaly) - e) * toPeriapsis + std::sqrt(1 - e * e) * std::sin(anomaly) * ahead);
        }
        start_.upload(start);
    }

    void reset() const { eagle::forEach(y_.device(), ResetOrbit{}, y_, eagle::in(start_)); }

    eagle::Outcome run() const {
        return eagle::ode::solve(
            y_.device(), eagle::ode::Fehlberg78{}, Gravity{},
            {.to = keplerEnd, .relTol = keplerTolerance, .absTol = keplerTolerance, .firstStep = 1}, y_);
    }

    KeplerLoop baseline() const { return {y_.data(), y_.size()}; }

    double instructions() const {
        reset();
        const auto attempts = run().steps.download();
        return 666 * std::accumulate(attempts.begin(), attempts.end(), 0.0);
    }

    /// The worst error in a coordinate of the position, against Kepler's equation.
    double error() const {
        const std::vector<Orbit> y = y_.download();
        double worst = 0;
        for (std::size_t i = 0; i < y.size(); ++i) {
            for (int c = 0; c < 3; ++c) worst = eagle::max(worst, std::abs(y[i][c] - exact_[i][c]));
        }
        return worst;
    }

    static constexpr double allowedError = 3e-7;

private:
    using Point = aether::Vec<double, 3>;

    eagle::Array<Orbit> start_, y_;
    std::vector<Point> exact_;
};

}  // namespace bench
