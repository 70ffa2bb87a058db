#include "Calendar.h"

#include <chrono>
#include <cmath>
#include <regex>
#include <string>
#include <tuple>

namespace orbits {
namespace {

bool isWholeWithin(double value, double least, double most) {
    return value >= least && value <= most && value == std::floor(value);
}

}  // namespace

std::optional<double> julianDate(double year, double month, double day) {
    if (!isWholeWithin(year, -4712, 9999) || !isWholeWithin(month, 1, 12) || !isWholeWithin(std::floor(day), 1, 31))
        return {};
    const bool gregorian = std::tuple(year, month, day) >= std::tuple(1582, 10, 15);
    if (!gregorian && std::tuple(year, month, day) >= std::tuple(1582, 10, 5)) return {};

    // The Julian calendar repeats every four years, and agrees with the Gregorian one in any of them from 1904 to 1907
    // but for a lag of 13 days.
    const double cycles = gregorian ? 0 : std::floor((year - 1904) / 4);
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year - 4 * cycles)),
                                           std::chrono::month(static_cast<unsigned>(month)),
                                           std::chrono::day(static_cast<unsigned>(day))};
    if (!date.ok()) return {};
    constexpr double startOf1970 = 2440587.5;
    const double midnight = startOf1970 + std::chrono::sys_days(date).time_since_epoch().count();
    return midnight + (gregorian ? 0 : 1461 * cycles + 13) + (day - std::floor(day));
}

std::optional<double> julianDateOfDigits(double digits) {
    const double monthAndDay = std::fmod(std::abs(digits), 10'000);
    return julianDate(std::trunc(digits / 10'000), std::floor(monthAndDay / 100), std::fmod(monthAndDay, 100));
}

std::optional<double> julianDateOfText(std::string_view text) {
    static const std::regex dashed(R"((\d{4}|-\d{3,4})-(\d\d)-(\d\d))"
                                   R"((?:\.(\d*)|[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?Z?)?)");
    static const std::regex packed(R"(([I-L])(\d\d)([1-9A-C])([1-9A-V])(\d*))");
    constexpr std::size_t longest = 40;  // std::regex takes stack for each character
    if (text.size() > longest) return {};

    std::match_results<std::string_view::const_iterator> parts;
    const auto number = [&](int k) { return parts[k].matched ? std::stod(parts[k]) : 0; };
    const auto fraction = [&](int k) { return std::stod(std::string("0.").append(parts[k])); };
    const auto letter = [&](int k) { return std::stoi(parts[k], nullptr, 36); };
    if (std::regex_match(text.begin(), text.end(), parts, dashed)) {
        const double time = fraction(4) + (number(5) + (number(6) + number(7) / 60) / 60) / 24;
        return julianDate(number(1), number(2), number(3) + time);
    }
    if (std::regex_match(text.begin(), text.end(), parts, packed)) {
        return julianDate(100 * letter(1) + number(2), letter(3), letter(4) + fraction(5));
    }
    return {};
}

}  // namespace orbits
