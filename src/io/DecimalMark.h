// Tells whether a file's point or comma is a decimal mark. 0,25 and 1.5 speak for themselves; 1,234 and 1.234 could be
// grouped thousands, and depend on the user's word or on their company.
#pragma once

#include "Numbers.h"

namespace eagle::io::detail {

enum Marks : std::uint8_t { noMark = 0, pointMark = 1, commaMark = 2 };

/// The mark that a cell can have only as a decimal one.
inline Marks markShownBy(std::string_view cell) {
    const char mark = markIn(cell);
    if (mark == 0 || mayGroupThousands(cell, mark) || !parseAnyWay(cell)) return noMark;
    return mark == '.' ? pointMark : commaMark;
}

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

}  // namespace eagle::io::detail
