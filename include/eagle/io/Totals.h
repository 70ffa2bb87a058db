// The labels that a spreadsheet gives to a row of sums.
#pragma once

#include <strings.h>

#include <algorithm>
#include <string_view>

namespace eagle::io {

/// Whether a cell is Total, Subtotal, North Total, Sum or the like, in any letter case and perhaps with a colon.
inline bool labelsTotal(std::string_view cell) {
    if (cell.ends_with(':')) cell.remove_suffix(1);
    if (cell.size() < 3 || cell.back() < 'A') return false;
    const auto endsIn = [&](std::string_view label) {
        return label.size() <= cell.size() && label.back() == (cell.back() | ' ') &&
               strncasecmp(&label.front(), &cell[cell.size() - label.size()], label.size()) == 0;
    };
    constexpr std::string_view labels[] = {"total", "totals", "subtotal", "sum", "summe", "gesamt"};
    return endsIn(" total") || std::ranges::any_of(labels, [&](std::string_view label) {
               return label.size() == cell.size() && endsIn(label);
           });
}

}  // namespace eagle::io
