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

}  // namespace
