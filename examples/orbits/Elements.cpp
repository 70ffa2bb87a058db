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

    turn(state, 0, 1, elements.w);
    turn(state, 1, 2, elements.i);
    turn(state, 0, 1, elements.om);
    return state;
}

}  // namespace orbits
