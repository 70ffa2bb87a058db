// Numbers as text, with a decimal point or a decimal comma.
#pragma once

#include <eagle/io/detail/Spelling.h>

#include <algorithm>
#include <optional>

namespace eagle::io::detail {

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

inline constexpr std::size_t maxDecimalBytes = 24;

/// Writes the shortest decimal that reads back as the same value, and returns its end.
char* writeDecimal(char* start, NumberType type, const void* value);

}  // namespace eagle::io::detail
