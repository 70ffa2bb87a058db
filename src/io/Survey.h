// What a table's first rows tell of its form.
#pragma once

#include "DecimalMark.h"
#include "Header.h"

namespace eagle::io::detail {

class Survey {
public:
    /// Leaves the input where it is, below the header.
    Survey(const Input& input, Row& row, const Header& header) : marks(header.names.size() + 1), used(header.named) {
        constexpr std::size_t surveyedRows = 1000;
        const std::size_t width = header.names.size();
        std::size_t rows = 0;
        for (std::string_view ahead = input.ahead(); rows < surveyedRows && !ahead.empty();) {
            const bool isRow = !isComment(ahead, header.separator);
            row.split(isRow ? ahead : ahead.substr(0, wholeLineLength(ahead)), header.separator);
            ahead.remove_prefix(row.bytes());
            if (!isRow || row.isBlank()) continue;
            for (std::size_t k = 0; k < std::min(row.filled(), marks.size()); ++k) {
                marks[k] |= markShownBy(row[k]);
                hasNumber_[k] = hasNumber_[k] || parseAnyWay(row[k]);
            }
            if (row.size() == width) used = std::max(used, row.filled());
            if (rows == 0) first_ = row[0] == "0" ? 0 : 1;
            counts_ = counts_ && row[0] == std::to_string(first_ + rows);
            isWider_ = (isWider_ || rows == 0) && row.size() == width + 1 && !row[0].empty();
            isFilled_ = isFilled_ || row.filled() > width;
            mayBeSplit_ = mayBeSplit_ && row[1].find_first_not_of("0123456789") == std::string_view::npos;
            ++rows;
        }
    }

    /// R writes a name before each row, and none above them. But a cell too many may also come from a separator at the
    /// end, or from a decimal comma. So the first cells must be quoted, count the rows, or push numbers out of place.
    bool findsRowNames(const Input& input, const Header& header, const Names& required) const {
        const auto fit = [&](std::size_t by) {
            return std::ranges::count_if(required,
                                         [&](auto& name) { return hasNumber_[header.matches(name)[0] + by]; });
        };
        if (!isWider_ || header.line == 0 || fit(1) < fit(0)) return false;
        if (fit(1) > fit(0)) return true;
        const bool isQuoted = input.ahead().starts_with('"');
        if (isFilled_) return isQuoted || (counts_ && (header.separator != ',' || !mayBeSplit_));
        if (required.empty() || !(isQuoted || counts_)) return false;
        input.fail("each row has a cell more than the header on line ", header.line, ". If the first is the row's ",
                   "name, start the header with a name for it; if not, end the header with a separator too");
    }

    std::vector<unsigned> marks;  ///< those that are shown, by the cell's place in its row
    std::size_t used;             ///< how many columns have a name or a value

private:
    std::vector<bool> hasNumber_ = std::vector<bool>(marks.size());
    std::size_t first_ = 1;
    bool counts_ = true;      // whether the first cells are the rows' numbers
    bool isWider_ = false;    // whether each row has one cell more than the header
    bool isFilled_ = false;   // whether any has a value there
    bool mayBeSplit_ = true;  // whether each second cell could be the fraction behind a decimal comma
};

}  // namespace eagle::io::detail
