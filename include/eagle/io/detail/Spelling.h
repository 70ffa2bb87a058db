// Numbers as a table spells them, with a decimal point or comma. The eagle command reads its options so too.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/core/detail/Narrow.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace eagle::io::detail {

using eagle::detail::narrow;
using eagle::detail::widen;

/// Stores the number that a text spells, with either decimal mark. If it is no value of this type, returns false.
bool parse(std::string_view text, NumberType type, void* value);

/// What to tell the user about a text that parse refuses, such as "is not a whole number".
std::string whyNot(std::string_view text, NumberType type);

/// The value of a text that is one number with a decimal point, within the range of a double.
std::optional<double> parseNumber(std::string_view text);

/// The same in any spelling: with either decimal mark, a typeset minus sign, or one of Fortran's exponents.
std::optional<double> parseAnyWay(std::string_view text);

/// The point or comma after a cell's sign and first digits, or else 0.
inline char markIn(std::string_view cell) {
    for (const char c : cell) {
        if (c == '.' || c == ',') return c;
        if (static_cast<signed char>(c) > '9') break;
    }
    return 0;
}

/// Takes this mark out from between a number's thousands. Returns false if it also stands elsewhere.
bool ungroup(std::string& number, char mark);

/// Whether a number has the shape of 1,234 or 123.456, with this mark.
bool mayGroupThousands(std::string_view number, char mark);

/// Whether a cell is empty, or a stand-in for a missing value, such as NA.
bool isMissing(std::string_view text);

/// Whether a spreadsheet would run this text. A signed number is no formula.
bool looksLikeFormula(std::string_view text);

inline constexpr std::size_t maxDecimalBytes = 24;

/// Writes the shortest decimal that reads back as the same value, and returns its end.
char* writeDecimal(char* start, NumberType type, const void* value);

/// The same decimal as a string.
std::string decimal(NumberType type, const void* value);

}  // namespace eagle::io::detail
