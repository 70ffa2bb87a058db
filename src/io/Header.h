// Finds a table's header, and with it the separator; finds columns by name.
#pragma once

#include <eagle/io/TableReader.h>

#include "Row.h"

namespace eagle::io::detail {

using Names = std::vector<std::string>;

struct Header {
    Names names;
    std::size_t named = 0;  ///< the count of columns up to the last that has a name
    std::size_t line = 0;   ///< 0 if the file has no line for it
    char separator = ',';
    bool isComment = false;
    bool isQuoted = false;
    std::size_t titleLines = 0;  ///< above it, without blank lines and comments

    /// The columns with exactly this name or, if there are none, with another spelling of it.
    std::vector<std::size_t> matches(std::string_view name) const;

    /// The wanted names that match no column.
    Names missing(const Names& wanted) const;

    [[noreturn]] void failForLackOf(const Names& wanted, const Input& input) const;
};

/// Advances the input past the title and the header. If names are given, there is neither. The row is scratch space.
Header readHeader(Input& input, Row& row, const Names& required, const Names& given);

}  // namespace eagle::io::detail
