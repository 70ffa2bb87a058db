// Numbers as a table spells them, which the eagle command also uses for its options.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/core/detail/Narrow.h>

#include <string>
#include <string_view>

namespace eagle::io::detail {

using eagle::detail::narrow;
using eagle::detail::widen;

/// Stores the number that a text spells, with either decimal mark. If it is no value of this type, returns false.
bool parse(std::string_view text, NumberType type, void* value);

/// What to tell the user about a text that parse refuses, such as "is not a whole number".
std::string whyNot(std::string_view text, NumberType type);

/// Whether a number has the shape of 1,234 or 123.456, with this mark.
bool mayGroupThousands(std::string_view number, char mark);

/// Whether a cell is empty, or a stand-in for a missing value, such as NA.
bool isMissing(std::string_view text);

/// Whether a spreadsheet would run this text. A signed number is no formula.
bool looksLikeFormula(std::string_view text);

/// The shortest decimal that reads back as the same value.
std::string decimal(NumberType type, const void* value);

}  // namespace eagle::io::detail
