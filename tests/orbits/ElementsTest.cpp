#include <gtest/gtest.h>

#include <cmath>

#include "Elements.h"
#include "SolarSystem.h"

namespace {

using namespace orbits;

void expectNear(const State& actual, const State& expected, double relative) {
    for (int k = 0; k < 6; ++k) {
        const int first = k / 3 * 3;
        const double length = std::hypot(expected[first], expected[first + 1], expected[first + 2]);
        EXPECT_NEAR(actual[k], expected[k], relative * length) << "component " << k;
    }
}

TEST(Elements, TheAnglesPlaceTheOrbit) {
    const double speed = std::sqrt(sunGm / 2);
    expectNear(stateFrom({0, 2, 0, 0, 0, 90}), {0, 2, 0, -speed, 0, 0}, 1e-15);
    expectNear(stateFrom({-0.0, 2, 180, 0, 0, -270}), {0, -2, 0, -speed, 0, 0}, 1e-15);
    expectNear(stateFrom({0, 2, 90, 90, 0, 0}), {0, 2, 0, 0, 0, speed}, 1e-15);
    expectNear(stateFrom({0.5, 4, 90, 90, 90, 3600}), {0, 0, 2, 0, -speed * std::sqrt(1.5), 0}, 1e-15);
}

// Kepler's equation is explicit from the eccentric anomaly to the mean one.
TEST(Elements, InvertsKeplersEquation) {
    for (const double e : {0.0, 1e-9, 0.3, 0.9, 0.999}) {
        for (const double x : {-3.1, -1.0, -0.2, 0.0, 0.05, 0.99, 1.01, 2.5, std::numbers::pi}) {
            SCOPED_TRACE(testing::Message() << "e " << e << ", anomaly " << x);
            const double b = std::sqrt(1 - e * e);
            const double rate = std::sqrt(sunGm) / (1 - e * std::cos(x));
            expectNear(stateFrom({e, 1, 0, 0, 0, (x - e * std::sin(x)) / degree}),
                       {std::cos(x) - e, b * std::sin(x), 0, -rate * std::sin(x), rate * b * std::cos(x), 0}, 1e-11);
        }
    }
}

TEST(Elements, InvertsItOnHyperbolasWithoutWrapping) {
    for (const double e : {1.001, 1.2, 3.4, 1e4}) {
        for (const double x : {-30.0, -4.0, -0.2, 0.0, 0.05, 0.99, 1.01, 7.0, 300.0}) {
            SCOPED_TRACE(testing::Message() << "e " << e << ", anomaly " << x);
            const double b = std::sqrt(e * e - 1);
            const double rate = std::sqrt(sunGm) / (e * std::cosh(x) - 1);
            expectNear(stateFrom({e, -1, 0, 0, 0, (e * std::sinh(x) - x) / degree}),
                       {e - std::cosh(x), b * std::sinh(x), 0, -rate * std::sinh(x), rate * b * std::cosh(x), 0},
                       1e-11);
        }
    }
}

// By Barker's equation, a parabola with perihelion 1 reaches (1 - d², 2d) at the time sqrt(2 / GM) (d + d³/3).
TEST(Elements, ApproachesTheParabolaFromBothSides) {
    for (const double gap : {0x1p-50, -0x1p-50}) {
        for (const double d : {-3.0, 0.0, 0.01, 1.0}) {
            const double mean = std::sqrt(2 * std::pow(std::abs(gap), 3)) * (d + d * d * d / 3);
            const double speed = std::sqrt(2 * sunGm) / (1 + d * d);
            expectNear(stateFrom({1 - gap, 1 / gap, 0, 0, 0, mean / degree}),
                       {1 - d * d, 2 * d, 0, -speed * d, speed, 0}, 1e-13);
        }
    }
}

TEST(Elements, SolvesBarkersEquationAtAndBesideTheParabola) {
    for (const double e : {1.0, std::nextafter(1.0, 0), std::nextafter(1.0, 2)}) {
        for (const double q : {0.005, 1.0, 12.0}) {
            for (const double d : {-8.0, -1.0, 0.0, 1e-9, 0.3, 5.0}) {
                SCOPED_TRACE(testing::Message() << "e " << e << ", q " << q << ", d " << d);
                const double days = std::sqrt(2 * q * q * q / sunGm) * (d + d * d * d / 3);
                const double speed = std::sqrt(2 * sunGm / q) / (1 + d * d);
                expectNear(stateAfterPerihelion({e, q, 90, 90, 0, days}),
                           {0, q * (1 - d * d), 2 * q * d, 0, -speed * d, speed}, 1e-14);
            }
        }
    }
}

// In the universal variable s, the time and the state are explicit, with one formula for every conic.
TEST(Elements, AgreesWithUniversalVariables) {
    constexpr long double q = 0.75;
    for (const double e : {0.0, 0.5, 0.99, 1 - 1e-6, 1 - 1e-12, 1.0, 1 + 1e-12, 1 + 1e-6, 1.01, 3.0}) {
        for (const long double s : {-300, -40, 0, 1, 100, 500}) {
            SCOPED_TRACE(testing::Message() << "e " << e << ", s " << s);
            const auto stumpff = [&](int n) {  // s^n times Stumpff's function c_n
                long double sum = 1;
                for (int k = n + 120; k > n; k -= 2) sum = 1 - sum * sunGm * (1.0L - e) / q * s * s / (k * (k - 1));
                return sum * std::pow(s, n) / std::tgamma(n + 1.0L);
            };
            const double days = q * stumpff(1) + sunGm * stumpff(3);
            const double r = q * stumpff(0) + sunGm * stumpff(2);
            const double momentum = std::sqrt(sunGm * q * (1 + e));
            const double x = q - sunGm * stumpff(2);
            const double sine = stumpff(1);
            const double cosine = stumpff(0);
            expectNear(stateAfterPerihelion({e, q, 0, 0, 0, days}),
                       {x, momentum * sine, 0, -sunGm * sine / r, momentum * cosine / r, 0}, 1e-14);
        }
    }
}

}  // namespace
