// The constants of the model, in au, days and radians.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace orbits {

constexpr double degree = std::numbers::pi / 180;
constexpr double year = 365.25;
constexpr double j2000 = 2451545.0;      ///< a Julian date
constexpr double mjdOrigin = 2400000.5;  ///< the Julian date from which a modified one, an MJD, counts

constexpr double sunGm = 0.01720209895 * 0.01720209895;
constexpr double sunRadius = 0.00465;
constexpr double escapeRadius = 1000;

constexpr double jupiterGm = sunGm / 1047.348644;
constexpr double jupiterDistance = 5.202887;

inline double jupiterRate() { return std::sqrt((sunGm + jupiterGm) / std::pow(jupiterDistance, 3)); }

/// Jupiter circles in the ecliptic, so its z is 0.
inline std::array<double, 2> jupiterPosition(double julianDate) {
    const double longitude = 34.39644051 * degree + jupiterRate() * (julianDate - j2000);
    return {jupiterDistance * std::cos(longitude), jupiterDistance * std::sin(longitude)};
}

}  // namespace orbits
