// From Keplerian elements to a position and a velocity.
//
// The tests hold the conversion of q and tp to 1e-14 of the distance and of the speed, against Barker's equation at and
// beside e = 1, and against universal variables for e from 0 to 3.
#pragma once

#include <array>

namespace orbits {

/// Heliocentric and ecliptic, in au and degrees, under the names that JPL gives them.
struct Elements {
    double e;   ///< eccentricity
    double a;   ///< semi-major axis
    double i;   ///< inclination
    double om;  ///< longitude of the ascending node
    double w;   ///< argument of perihelion
    double ma;  ///< mean anomaly
};

/// The same orbit as comets have it, in a form that also describes a parabola.
struct PerihelionElements {
    double e;
    double q;  ///< perihelion distance
    double i;
    double om;
    double w;
    double days;  ///< since perihelion
};

/// x, y, z in au, then vx, vy, vz in au a day.
using State = std::array<double, 6>;

/// Needs an ellipse (0 <= e < 1, a > 0) or a hyperbola (e > 1, a < 0). It keeps its digits as e nears 1.
State stateFrom(const Elements& elements);

/// Needs e >= 0 and q > 0. It keeps its digits on either side of e = 1, and is continuous there.
State stateAfterPerihelion(const PerihelionElements& elements);

}  // namespace orbits
