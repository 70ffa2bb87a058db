#include "Numbers.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace eagle::io::detail {
namespace {

constexpr std::string_view typesetMinus = "\xE2\x88\x92";  // U+2212, as in tables copied from papers

// Whether a number has the shape of 1,234 or 123.456, with this mark.
bool mayGroupThousands(std::string_view number, char mark) {
    if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
    if (number.starts_with(typesetMinus)) number.remove_prefix(typesetMinus.size());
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
    const bool typeset = text.starts_with(typesetMinus);
    std::string plain = std::string(typeset ? "-" : "").append(text.substr(typeset ? typesetMinus.size() : 0));
    std::ranges::replace(plain, ',', '.');
    return parseNumber(plain);
}

std::string_view whyNoNumber(std::string_view text) {
    if (text.empty()) return "is empty, but a number is needed";
    double unused = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), unused).ec == std::errc::result_out_of_range) {
        return "is beyond the range of a double";
    }
    return "is not a number; write it like -1234.5, without units or thousands separators";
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
