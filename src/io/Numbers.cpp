#include "Numbers.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace eagle::io::detail {
namespace {

// Whether a number has the shape of 1,234 or 123.456, with this mark.
bool mayGroupThousands(std::string_view number, char mark) {
    if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
    return number.size() >= 5 && number.size() <= 7 && number[number.size() - 4] == mark && number[0] != '0' &&
           number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

std::optional<double> parseNumber(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<double> parseWithEitherMark(std::string_view text) {
    if (const auto value = parseNumber(text)) return value;
    std::string withPoint(text);
    std::ranges::replace(withPoint, ',', '.');
    return parseNumber(withPoint);
}

void DecimalMark::observe(std::string_view cell) {
    if (!parseWithEitherMark(cell) || mayGroupThousands(cell, ',') || mayGroupThousands(cell, '.')) return;
    commasOverPoints_ += std::ranges::count(cell, ',') - std::ranges::count(cell, '.');
}

bool DecimalMark::leavesInDoubt(std::string_view number) const {
    if (commasOverPoints_ > 0) return mayGroupThousands(number, '.');
    return (commasOverPoints_ < 0 || !commaByDefault_) && mayGroupThousands(number, ',');
}

}  // namespace eagle::io::detail
