// What a table's first rows tell of its form.
#pragma once

#include <eagle/io/detail/Spelling.h>

#include "Header.h"

namespace eagle::io::detail {

enum Marks : std::uint8_t { noMark = 0, pointMark = 1, commaMark = 2 };

/// The mark that a cell can have only as a decimal one.
inline Marks markShownBy(std::string_view cell) {
    const char mark = markIn(cell);
    if (mark == 0 || mayGroupThousands(cell, mark) || !parseAnyWay(cell)) return noMark;
    return mark == '.' ? pointMark : commaMark;
}

/// Tells whether a file's point or comma is a decimal mark. 0,25 and 1.5 speak for themselves; 1,234 and 1.234 could be
/// grouped thousands, and depend on the user's word or on their company.
struct DecimalMark {
    /// Between commas, a point never groups thousands. So `given` cannot spoil a file that a TableWriter wrote.
    DecimalMark(char separator, std::optional<char> given)
        : mark(given.value_or(separator == ';' ? 0 : '.')), isBinding(given && given != separator) {}

    void learn(unsigned marks) {
        shown |= marks;
        if (isBinding || shown == noMark) return;
        mark = shown == pointMark ? '.' : ',';
        if (shown == (pointMark | commaMark)) mark = 0;
    }

    char mark;       ///< 0 if the file shows both, or if nothing tells
    bool isBinding;  ///< whether the user has named it, so that the other mark groups thousands
    unsigned shown = noMark;
};

class Survey {
public:
    /// Leaves the input where it is, below the header. The last row in a full window may be cut short.
    Survey(const Input& input, Row& row, const Header& header) : marks(header.names.size() + 1), used(header.named) {
        constexpr std::size_t surveyedRows = 1000;
        const bool isFull = input.ahead().size() > TableReader::maxLineBytes;
        for (std::string_view ahead = input.ahead(); rows_ < surveyedRows && !ahead.empty();) {
            const std::string_view line = ahead.substr(0, wholeLineLength(ahead));
            const bool isRow = !isComment(line, header.separator);
            row.split(isRow ? ahead : line, header.separator);
            ahead.remove_prefix(row.bytes());
            if (isRow && !row.isBlank() && !(isFull && ahead.empty())) add(row, line, header.names.size());
        }
    }

    /// R writes a name before each row, and none above them. But a cell too many may also be a column that lacks a
    /// name, the rest of a number with a decimal comma, or what follows a separator at the end.
    bool findsRowNames(const Input& input, const Header& header, const Names& required) const {
        std::ptrdiff_t gain = 0;  // how many more of the required columns have numbers, if there are row names
        bool isFirstRequired = false;
        for (const std::string& name : required) {
            const std::size_t k = header.matches(name).front();
            gain += hasNumber_[k + 1] - hasNumber_[k];
            isFirstRequired = isFirstRequired || k == 0;
        }
        const bool isQuoted = header.isQuoted && quoted_ == rows_;
        const bool countsInPlaceOfData = counting_ == rows_ && isFirstRequired;
        if (rows_ == 0 || header.line == 0) return false;
        if (isQuoted && countsInPlaceOfData && !hasQuotedEnd_) return true;
        if (wider_ < rows_ || gain != 0) return wider_ == rows_ && gain > 0;
        if (isFilled_) return isQuoted || (countsInPlaceOfData && header.separator != ',');
        if (required.empty() || (!isQuoted && whole_ < rows_)) return false;
        input.fail("each row has a cell more than the header on line ", header.line, ". If the first is the row's ",
                   "name, start the header with a name for it; if not, end the header with a separator too");
    }

    std::vector<unsigned> marks;  ///< those that are shown, by the cell's place in its row
    std::size_t used;             ///< how many columns have a name or a value

private:
    void add(const Row& row, std::string_view line, std::size_t width) {
        for (std::size_t k = 0; k < std::min(row.filled(), width + 1); ++k) {
            marks[k] |= markShownBy(row[k]);
            hasNumber_[k] = hasNumber_[k] || parseAnyWay(row[k]);
        }
        if (row.size() == width) used = std::max(used, row.filled());
        counting_ += row[0] == std::to_string(++rows_);
        whole_ += row[0].find_first_not_of("0123456789") == std::string_view::npos;
        quoted_ += line.starts_with('"');
        wider_ += row.size() == width + 1 && !row[0].empty();
        isFilled_ = isFilled_ || (row.filled() > width && (line[0] == '"' || !row[width].starts_with('#')));
        hasQuotedEnd_ = hasQuotedEnd_ || line.substr(0, lineLength(line)).ends_with('"');
    }

    std::vector<bool> hasNumber_ = std::vector<bool>(marks.size());
    // How many rows there are; start with their number, a whole number or a quote; and have a cell too many.
    std::size_t rows_ = 0, counting_ = 0, whole_ = 0, quoted_ = 0, wider_ = 0;
    bool isFilled_ = false;  // whether any has a value in that cell
    bool hasQuotedEnd_ = false;
};

}  // namespace eagle::io::detail
