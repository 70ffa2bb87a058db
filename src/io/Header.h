// Finds a table's header, and with it the separator; finds columns by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "Input.h"
#include "Row.h"

namespace eagle::io::detail {

struct Header {
    std::vector<std::string> names;
    std::size_t named = 0;  ///< the count of columns up to the last that has a name
    std::size_t line = 0;   ///< 0 in a .npy file
    char separator = ',';
    std::size_t titleLines = 0;  ///< above it, without the blank ones

    /// The columns with exactly this name or, if there are none, with another spelling of it.
    std::vector<std::size_t> matches(std::string_view name) const;

    /// The wanted names that match no column.
    std::vector<std::string> missing(const std::vector<std::string>& wanted) const;

    [[noreturn]] void failForLackOf(const std::vector<std::string>& wanted, const Input& input) const;
};

/// Advances the input past the title and the header. The row is scratch space.
Header readHeader(Input& input, Row& row, const std::vector<std::string>& required);

}  // namespace eagle::io::detail
