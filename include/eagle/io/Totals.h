// The labels that a spreadsheet gives to a row of sums.
#pragma once

#include <strings.h>

#include <algorithm>
#include <string_view>

namespace eagle::io {

/// Whether a cell is Total, Subtotal, Sum or the like, in any letter case and perhaps with a colon.
inline bool labelsTotal(std::string_view cell) {
    const char first = cell.empty() ? '\0' : static_cast<char>(cell[0] | ' ');
    if (first != 't' && first != 's' && first != 'g') return false;
    if (cell.ends_with(':')) cell.remove_suffix(1);
    constexpr std::string_view labels[] = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"};
    return std::ranges::any_of(labels, [&](std::string_view label) {
        return label.size() == cell.size() && strncasecmp(label.data(), &cell.front(), cell.size()) == 0;
    });
}

}  // namespace eagle::io
