#include <eagle/io/detail/Spelling.h>

#include <cctype>

#include "Decimal.h"

namespace eagle::io::detail {
namespace {

using eagle::detail::withType;

constexpr const char* anyDigit = "0123456789";
constexpr std::string_view typesetMinus = "\xE2\x88\x92";  // U+2212, as in tables copied from papers

// Reads all of the text, or says why not.
template <class T> std::errc fromChars(std::string_view text, T& value) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

// The text as C spells a number. Fortran writes 1.5D3, and drops the letter from an exponent of three digits.
std::string plainSpelling(std::string_view text) {
    std::string plain(text);
    if (text.starts_with(typesetMinus)) plain.erase(0, typesetMinus.size() - 1).front() = '-';
    std::ranges::replace(plain, ',', '.');
    const Decimal number(plain);
    const std::string_view ending = number.ending();
    if (ending.starts_with('d') || ending.starts_with('D')) plain[number.end] = 'e';
    const bool isBare = ending.size() == 4 && (ending[0] == '+' || ending[0] == '-') && ending[1] != '0';
    if (isBare && number.point <= number.start + 1 && number.end > number.point + 3) plain.insert(number.end, 1, 'e');
    return plain;
}

// The value of a text such as 3.0 or -1.2e5, if it is whole. Nothing is rounded, but all beyond 64 bits is infinite.
std::optional<long double> wholeValue(std::string_view text) {
    const Decimal number(text);
    if (!number.isValid || number.power < 0) return std::nullopt;
    std::uint64_t size = 0;
    const bool fits =
        number.digits == 0 || fromChars(number.significantDigits().append(number.power, '0'), size) == std::errc();
    return (text[0] == '-' ? -1 : 1) * (fits ? static_cast<long double>(size) : HUGE_VALL);
}

// Takes only up to 15 digits, with a minus or a point. A double holds them and their scale: dividing rounds once.
bool parseShortDouble(std::string_view text, double& value) {
    const bool isNegative = text.starts_with('-');
    text.remove_prefix(isNegative);
    if (text.empty() || text.size() > 15 || text == ".") return false;
    std::int64_t whole = 0;
    std::int64_t scale = 0;
    for (const char c : text) {
        if (c == '.' ? scale > 0 : c < '0' || c > '9') return false;
        scale = c == '.' ? 1 : 10 * scale;
        whole = c == '.' ? whole : 10 * whole + (c - '0');
    }
    value = static_cast<double>(whole) / static_cast<double>(std::max<std::int64_t>(scale, 1) * (1 - 2 * isNegative));
    return true;
}

bool isAmong(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
        return std::ranges::equal(text, word, {}, [](unsigned char c) { return std::tolower(c); });
    });
}

template <class T> bool parseUnusual(std::string_view text, T& value) {
    const std::string plain = plainSpelling(text);
    if constexpr (std::is_floating_point_v<T>) {
        if (fromChars(plain, value) == std::errc()) return true;
        const double tiny = parseNumber(plain).value_or(1);  // too small for a float is 0, as in arithmetic
        value = std::copysign(0.0, tiny);
        return std::abs(tiny) < 1;
    } else {
        std::optional<long double> whole = wholeValue(plain);
        if (std::is_same_v<T, bool> && isAmong(text, {"true", "t", ".true.", "yes", "y", "on"})) whole = 1;
        if (std::is_same_v<T, bool> && isAmong(text, {"false", "f", ".false.", "no", "n", "off"})) whole = 0;
        return whole && narrow(*whole, eagle::detail::numberTypeOf<T>(), &value);
    }
}

}  // namespace

std::optional<double> parseNumber(std::string_view text) {
    double value = 0;
    return fromChars(text, value) == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<double> parseAnyWay(std::string_view text) { return parseNumber(plainSpelling(text)); }

bool isMissing(std::string_view text) {
    return isAmong(text, {"", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nil", "missing"});
}

bool parse(std::string_view text, NumberType type, void* value) {
    return withType(type, [&]<class T>(T number) {
        bool parsed = false;
        if constexpr (std::is_same_v<T, double>) parsed = parseShortDouble(text, number);
        if constexpr (!std::is_same_v<T, bool>) parsed = parsed || fromChars(text, number) == std::errc();
        parsed = parsed || parseUnusual(text, number);
        std::memcpy(value, &number, sizeof number);
        return parsed;
    });
}

std::string whyNot(std::string_view text, NumberType type) {
    if (text.empty()) return "is empty, but a number is needed";
    if (type == NumberType::Bool) return "is not true, false, 1 or 0";
    const std::string plain = plainSpelling(text);
    double rough = 0;
    const std::errc error = fromChars(plain, rough);
    if (error == std::errc::invalid_argument)
        return "is not a number; write it like -1234.5, without units or thousands separators";
    return withType(type, [&]<class T>(T) -> std::string {
        const std::string beyond = "is beyond the range of ";
        if (std::is_floating_point_v<T>) return beyond + (sizeof(T) == 4 ? "a float" : "a double");
        if (error == std::errc() && !wholeValue(plain)) return "is not a whole number";
        const T range[]{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
        return beyond + std::string(name(type)) + ", " + decimal(type, range) + " to " + decimal(type, range + 1);
    });
}

char* writeDecimal(char* start, NumberType type, const void* value) {
    return withType(type, [&]<class T>(T number) {
        std::memcpy(&number, value, sizeof number);
        char* const end = start + maxDecimalBytes;
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(number)) return std::copy_n("nan", 3, start);  // a spreadsheet takes -nan for a formula
            // The same digits, sooner. From 1e5 on, an exponent may be shorter.
            if (!std::signbit(number) && number < 1e5 && number == static_cast<unsigned>(number))
                return std::to_chars(start, end, static_cast<unsigned>(number)).ptr;
        }
        return std::to_chars(start, end, +number).ptr;
    });
}

std::string decimal(NumberType type, const void* value) {
    char written[maxDecimalBytes];
    return {written, writeDecimal(written, type, value)};
}

bool mayGroupThousands(std::string_view number, char mark) {
    if (number.size() < 5 || number[number.size() - 4] != mark) return false;
    if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
    if (number.starts_with(typesetMinus)) number.remove_prefix(typesetMinus.size());
    return number.size() >= 5 && number.size() <= 7 && number[0] != '0' &&
           std::ranges::count_if(number, [](char c) { return c < '0' || c > '9'; }) == 1;
}

bool ungroup(std::string& number, char mark) {
    const auto pastDigits = [&](std::size_t k) {
        return std::min(number.size(), number.find_first_not_of(anyDigit, k));
    };
    const std::size_t start = number.find_first_of(anyDigit);
    std::size_t end = pastDigits(start);
    const bool mayLead = start < end && end - start <= 3 && number[start] != '0' && number.find_first_of(".,") > start;
    while (mayLead && number[end] == mark && pastDigits(end + 1) == end + 4) end += 4;
    if (number.find(mark) < start || number.find(mark, end) < number.size()) return false;
    std::erase(number, mark);
    return true;
}

bool looksLikeFormula(std::string_view text) {
    const std::size_t first = text.empty() || text[0] > '@' || (text[0] > '-' && text[0] < '=')
                                  ? text.size()
                                  : text.find_first_not_of(" \t\r\n");
    if (first >= text.size() || std::string_view("=+-@").find(text[first]) == std::string_view::npos) return false;
    const bool isGrouped = text[0] == '-' && text.size() > 1 && text.find_first_not_of("0123456789.,", 1) > text.size();
    return !isGrouped && (!parseAnyWay(text) || text.ends_with(')'));  // -nan(A1) parses too
}

}  // namespace eagle::io::detail
