// Tells whether a file's point or comma is a decimal mark. 0,25 and 1.5 speak for themselves; 1,234 and 1.234 could be
// grouped thousands, and depend on their company.
#pragma once

#include <vector>

#include "Numbers.h"

namespace eagle::io::detail {

/// The point or comma after a cell's sign and first digits, or else 0.
inline char markIn(std::string_view cell) {
    for (const char c : cell) {
        if (c == '.' || c == ',') return c;
        if (static_cast<signed char>(c) > '9') break;
    }
    return 0;
}

/// The columns that are read as numbers decide. The others may hold versions, dates or lists, so they count only where
/// those do not tell, and never in a comma-separated file.
class DecimalMark {
public:
    DecimalMark() = default;
    DecimalMark(char separator, std::size_t columns) : separator_(separator), columns_(columns) {}

    void observe(std::size_t column, std::string_view cell, char mark) {
        Column& seen = columns_[column];
        if ((seen.marks & proven(mark)) != 0) return;
        const unsigned shown = mayGroupThousands(cell, mark) ? used(mark) : used(mark) | proven(mark);
        if ((seen.marks & shown) == shown || !parseWithEitherMark(cell)) return;
        seen.marks |= shown;
        if (separator_ != ',') all_ |= seen.marks;
        if (seen.isRead) read_ |= seen.marks;
    }

    void setRead(std::size_t column) {
        columns_[column].isRead = true;
        read_ |= columns_[column].marks;
    }

    /// Whether a number that is read can have this mark only as a decimal one.
    bool isProven(char mark) const { return (read_ & proven(mark)) != 0; }

    /// Whether this column's cells with this mark are all decimals, and have nothing more to tell.
    bool isSettled(std::size_t column, char mark) const {
        const Column& seen = columns_[column];
        return seen.isRead && (seen.marks & proven(mark)) != 0 && !isProven(other(mark));
    }

    /// Whether 1,234 or 1.234, with this mark, is a little above one.
    bool isDecimal(char mark) const {
        return verdict(read_, mark).value_or(verdict(all_, mark).value_or(mark == '.' || separator_ == ';'));
    }

    /// Whether the comma in a cell that is only copied is a decimal one.
    bool hasDecimalComma(std::string_view cell) const {
        return mayGroupThousands(cell, ',') ? isDecimal(',') : verdict(read_, ',').value_or(separator_ != ',');
    }

private:
    struct Column {
        unsigned marks = 0;
        bool isRead = false;
    };

    static char other(char mark) { return mark == '.' ? ',' : '.'; }
    static unsigned used(char mark) { return mark == '.' ? 1 : 2; }
    static unsigned proven(char mark) { return 4 * used(mark); }

    static std::optional<bool> verdict(unsigned marks, char mark) {
        if ((marks & proven(other(mark))) != 0) return false;
        if ((marks & proven(mark)) != 0) return true;
        if ((marks & used(other(mark))) != 0) return false;
        return std::nullopt;
    }

    char separator_ = ',';
    std::vector<Column> columns_;
    unsigned read_ = 0;
    unsigned all_ = 0;
};

}  // namespace eagle::io::detail
