// A number as it was typed, such as -012.50e3, taken apart without rounding.
#pragma once

#include <charconv>
#include <cmath>
#include <string>

namespace eagle::io::detail {

struct Decimal {
    explicit Decimal(std::string_view typed) : text(typed), start(text.starts_with('-') || text.starts_with('+')) {
        const auto pastDigits = [&](std::size_t k) {
            while (k < typed.size() && typed[k] >= '0' && typed[k] <= '9') ++k;
            return k;
        };
        point = pastDigits(start);
        end = point < text.size() && text[point] == '.' ? pastDigits(point + 1) : point;
        isValid = point > start || end > point + 1;
        if (end < text.size()) {
            std::string_view exponent = text.substr(end + 1);
            if (exponent.starts_with('+') && !exponent.starts_with("+-")) exponent.remove_prefix(1);
            std::int16_t value = 0;
            const auto [past, error] = std::from_chars(exponent.begin(), exponent.end(), value);
            isValid = isValid && (text[end] | ' ') == 'e' && error == std::errc() && past == exponent.end();
            power = value;
        }
        for (first = start; first < end && typed[first] <= '0';) ++first;
        for (last = end - 1; first < end && typed[last] <= '0';) --last;
        if (first < end) digits = last - first + (first < point && point < last ? 0 : 1);
        power = digits == 0 ? 0 : power + point - last - (last < point ? 1 : 0);
    }

    /// From the first that is not 0 to the last.
    std::string significantDigits() const {
        std::string all(digits > 0 ? text.substr(first, last + 1 - first) : "");
        std::erase(all, '.');
        return all;
    }

    std::string_view ending() const { return text.substr(end); }

    /// Whether it is what its double prints as, with the fewest digits or with as many as it has.
    bool fitsDouble() const {
        if (digits <= std::numeric_limits<double>::digits10 && std::abs(power) < 290) return true;
        double value = 0;
        if (std::from_chars(text.begin() + start, text.end(), value).ec != std::errc()) return false;
        char printed[128];
        if (text.substr(start) == std::string_view(printed, std::to_chars(printed, std::end(printed), value).ptr))
            return true;
        const auto printsAs = [&](auto... precision) {
            const auto [past, error] =
                std::to_chars(printed, std::end(printed), value, std::chars_format::scientific, precision...);
            return error == std::errc() && Decimal({printed, past}).significantDigits() == significantDigits();
        };
        return printsAs() || printsAs(digits - 1);
    }

    std::string_view text;
    // Places in the text: past the sign, past the whole part, past the fraction, and of the outer significant digits.
    std::size_t start, point, end, first, last;
    int digits = 0;  ///< the significant ones
    int power = 0;   ///< of ten, by which their whole number is multiplied
    bool isValid;
};

}  // namespace eagle::io::detail
