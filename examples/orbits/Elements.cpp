#include "Elements.h"

#include <cmath>

#include "SolarSystem.h"

namespace orbits {
namespace {

// Ellipses and hyperbolas share their formulas, with circular or hyperbolic functions of the eccentric anomaly x.
// Each is a sum of terms of one sign, since the textbook forms cancel near perihelion when e is close to 1.
struct Conic {
    double e;

    bool hyperbolic() const { return e > 1; }
    double gap() const { return std::abs(1 - e); }
    double sine(double x) const { return hyperbolic() ? std::sinh(x) : std::sin(x); }
    double cosine(double x) const { return hyperbolic() ? std::cosh(x) : std::cos(x); }

    // |1 - cosine(x)|
    double versine(double x) const { return 2 * std::pow(sine(x / 2), 2); }

    // |x - sine(x)| for x >= 0, from its series where the difference would cancel.
    double excess(double x) const {
        if (x > 1) return std::abs(x - sine(x));
        double sum = 1;
        for (int k = 19; k > 3; k -= 2) sum = 1 + sum * (hyperbolic() ? x : -x) * x / (k * (k - 1));
        return sum * x * x * x / 6;
    }

    // Solves Kepler's equation, mean = gap x + e excess(x), where mean >= 0 and on an ellipse is at most pi.
    // That curve is convex, so from an upper bound Newton's steps fall steadily until rounding ends them.
    double anomaly(double mean) const {
        double x = std::fmin(mean / gap(), std::cbrt(10 * mean / e));
        x = std::fmin(x, hyperbolic() ? std::asinh((mean + x) / e) : std::numbers::pi);
        for (;;) {
            const double next = x - (gap() * x + e * excess(x) - mean) / (gap() + e * versine(x));
            if (!(next < x)) return x;
            x = next;
        }
    }
};

double wrappedRadians(double degrees) { return std::remainder(degrees, 360) * degree; }

// Turns the position and the velocity from one axis towards another.
void turn(State& state, int from, int to, double degrees) {
    const double cosine = std::cos(wrappedRadians(degrees));
    const double sine = std::sin(wrappedRadians(degrees));
    for (const int offset : {0, 3}) {
        const double u = state[offset + from];
        const double v = state[offset + to];
        state[offset + from] = cosine * u - sine * v;
        state[offset + to] = sine * u + cosine * v;
    }
}

// From the plane of the orbit, with perihelion on the first axis, to the ecliptic.
State oriented(State state, double i, double om, double w) {
    turn(state, 0, 1, w);
    turn(state, 1, 2, i);
    turn(state, 0, 1, om);
    return state;
}

}  // namespace

State stateFrom(const Elements& elements) {
    const double e = std::abs(elements.e);  // -0 is a circle too
    const double a = std::abs(elements.a);
    const Conic conic{e};

    // A hyperbola never comes round again, so its mean anomaly is not an angle.
    const double mean = conic.hyperbolic() ? elements.ma * degree : wrappedRadians(elements.ma);
    const double x = std::copysign(conic.anomaly(std::abs(mean)), mean);

    // In the plane of the orbit, with perihelion on the first axis.
    const double aspect = std::sqrt(conic.gap() * (1 + e));
    const double speed = std::sqrt(sunGm / a) / (conic.gap() + e * conic.versine(x));
    State state{};
    state[0] = a * (conic.gap() - conic.versine(x));
    state[1] = a * aspect * conic.sine(x);
    state[3] = -speed * conic.sine(x);
    state[4] = speed * aspect * conic.cosine(x);
    return oriented(state, elements.i, elements.om, elements.w);
}

State stateAfterPerihelion(const PerihelionElements& elements) {
    const auto [e, q, i, om, w, days] = elements;
    if (e != 1) {
        // Near e = 1, a is huge and the mean anomaly tiny, but 1 - e is exact and neither loses a digit.
        const double a = q / (1 - e);
        const double meanMotion = std::sqrt(sunGm / std::abs(a)) / std::abs(a);
        return stateFrom({e, a, i, om, w, meanMotion * days / degree});
    }

    // Barker's equation, d + d³/3 = rate days, has this root; d is the tangent of half the true anomaly.
    const double rate = std::sqrt(sunGm / (2 * q)) / q;
    const double d = 2 * std::sinh(std::asinh(1.5 * rate * days) / 3);
    const double speed = 2 * q * rate / (1 + d * d);
    return oriented({q * (1 - d * d), 2 * q * d, 0, -speed * d, speed, 0}, i, om, w);
}

}  // namespace orbits
