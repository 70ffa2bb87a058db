// From calendar dates to Julian dates. Each function gives nothing for what is not a date.
#pragma once

#include <optional>
#include <string_view>

namespace orbits {

/// The day may have a fraction. As at JPL, dates before 15 October 1582 are in the Julian calendar, and 1 BC is year 0.
std::optional<double> julianDate(double year, double month, double day);

/// Reads a number such as 19860205.9.
std::optional<double> julianDateOfDigits(double digits);

/// Reads 1986-02-05.9, 1986-02-05 21:36:00, or the Minor Planet Center's packed form, J86259.
std::optional<double> julianDateOfText(std::string_view text);

}  // namespace orbits
