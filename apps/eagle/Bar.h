// The progress bar's line.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <optional>
#include <sstream>

namespace eagle::command {

/// Three digits, as in 950, 12.5k and 1.00M.
inline std::string roughly(double count) {
    const char* unit = " kMG";
    for (; count >= 999.5 && unit[1] != '\0'; ++unit) count /= 1000;
    std::ostringstream out;
    out << std::fixed << std::setprecision(*unit == ' ' ? 0 : (count < 99.95) + (count < 9.995)) << count;
    return *unit == ' ' ? out.str() : out.str() + *unit;
}

/// A pipe does not tell the total, and then there is only the count and the rate.
inline std::string barFor(double done, std::optional<double> total, double seconds) {
    constexpr int width = 24;
    std::ostringstream line;
    if (total) {
        const double fraction = std::min(1.0, done / std::max(*total, 1.0));
        const int filled = static_cast<int>(fraction * width);
        line << '[' << std::string(filled, '#') << std::string(width - filled, '-') << "] "
             << static_cast<int>(100 * fraction) << "%  ";
    }
    line << roughly(done) << " rows  " << roughly(done / seconds) << " rows/s";
    if (total && done > 0) {
        const long left = std::lround(std::clamp((*total - done) * seconds / done, 0.0, 1e9));
        line << "  " << left / 3600 << ':' << std::setfill('0') << std::setw(2) << left / 60 % 60 << ':' << std::setw(2)
             << left % 60 << " left";
    }
    return line.str();
}

}  // namespace eagle::command
