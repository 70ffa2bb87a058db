#include "Row.h"

#include <eagle/io/TableReader.h>

#include <utility>

namespace eagle::io::detail {
namespace {

constexpr std::size_t maxLineBytes = TableReader::maxLineBytes;

std::string_view withoutPadding(std::string_view cell) {
    for (std::size_t before = 0; std::exchange(before, cell.size()) != cell.size();) {
        for (const std::string_view padding : {" ", "\t", "\xC2\xA0"}) {
            if (cell.starts_with(padding)) cell.remove_prefix(padding.size());
            if (cell.ends_with(padding)) cell.remove_suffix(padding.size());
        }
    }
    return cell;
}

}  // namespace

std::size_t lineLength(std::string_view text) {
    return std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
}

std::size_t wholeLineLength(std::string_view text) {
    const std::size_t length = lineLength(text);
    return std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
}

bool isComment(std::string_view text, char separator) {
    while (text.starts_with(' ') || (text.starts_with('\t') && separator != '\t')) text.remove_prefix(1);
    if (!text.starts_with('#')) return false;
    const std::string_view cell = text.substr(0, text.find_first_of(std::string{separator, '\r', '\n'}));
    const bool isError = cell.size() > 4 && cell.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") == cell.size() - 1;
    return cell != "#N/A" && cell != "#NV" && !(isError && (cell.ends_with('!') || cell.ends_with('?')));
}

/// Copies the characters of cells out of a text.
struct Row::Cursor {
    const char* from;
    const char* end;
    char* to;
    char separator;
    bool hasStrayQuote = false;

    char at(const char* place) const { return place < end ? *place : '\n'; }
    bool endsLine(const char* place) const { return at(place) == '\n' || at(place) == '\r'; }

    bool endsCell(const char* place) const {
        return at(place) == separator || endsLine(place) || (separator == blanks && *place == '\t');
    }

    const char* pastPadding(const char* place) const {
        while (at(place) == ' ' || (at(place) == '\t' && separator != '\t')) ++place;
        return place;
    }

    void copyPlain() {
        const char* past = from;
        for (; past < end && *past != separator && (*past > '"' || !endsCell(past)); ++past) {
            if (*past == '"') hasStrayQuote = true;
        }
        to = std::copy(std::exchange(from, past), past, to);
    }
};

Row::Row() : characters_(maxLineBytes + 2), cells_(TableReader::maxColumns) {}

void Row::peek(const Input& input, char separator) {
    split(input.ahead(), separator);
    if (tooLong_) input.fail("line ", input.line(), " is longer than the limit of ", maxLineBytes, " bytes");
    if (size_ > cells_.size())
        input.fail("line ", input.line(), " has ", size_, " columns, more than the limit of ", cells_.size());
}

void Row::split(std::string_view text, char separator) {
    text = text.substr(0, maxLineBytes + 2);
    cut(text, separator);
    if (lines_ == 1 || !(openQuote_ || tooLong_)) return;
    cut(text.substr(0, lineLength(text)), separator);
    bytes_ = wholeLineLength(text);
}

void Row::cut(std::string_view text, char separator) {
    size_ = filled_ = 0;
    lines_ = 1;
    openQuote_ = false;
    Cursor cursor{text.data(), text.data() + text.size(), characters_.data(), separator};
    for (const char*& from = cursor.from;; ++from) {
        from = cursor.pastPadding(from);
        if (separator == blanks && (cursor.endsLine(from) || (*from == '#' && cursor.endsCell(from + 1)))) break;
        const char* const start = cursor.to;
        cursor.at(from) == '"' ? copyQuoted(cursor) : cursor.copyPlain();
        add({start, cursor.to});
        if (openQuote_ || cursor.endsLine(from)) break;
    }
    // A cell may hold line breaks only if the row's quotes are all in order.
    openQuote_ = openQuote_ || (lines_ > 1 && cursor.hasStrayQuote);
    const std::string_view rest(cursor.from, cursor.end);
    tooLong_ = text.size() - rest.size() + lineLength(rest) > maxLineBytes;
    bytes_ = text.size() - rest.size() + wholeLineLength(rest);
}

// A quote closes its cell only where the cell ends. One within is doubled, or among blanks escaped as R does it.
void Row::copyQuoted(Cursor& cursor) {
    const char*& from = cursor.from;
    for (++from; from < cursor.end && (lines_ == 1 || !cursor.hasStrayQuote); *cursor.to++ = *from++) {
        if ((*from == '"' || (*from == '\\' && cursor.separator == blanks)) && cursor.at(from + 1) == '"') {
            ++from;
        } else if (*from == '"') {
            const char* const after = cursor.separator == blanks ? from + 1 : cursor.pastPadding(from + 1);
            if (cursor.endsCell(after)) {
                from = after;
                return;
            }
            cursor.hasStrayQuote = true;
        } else if (cursor.endsLine(from) && (*from != '\n' || from[-1] != '\r')) {
            ++lines_;
        }
    }
    openQuote_ = true;
}

inline void Row::add(std::string_view cell) {
    const auto isPrintable = [](char c) { return c > ' ' && c <= '~'; };
    if (!cell.empty() && !(isPrintable(cell.front()) && isPrintable(cell.back()))) cell = withoutPadding(cell);
    if (size_ < TableReader::maxColumns) cells_[size_] = cell;
    ++size_;
    if (!cell.empty()) filled_ = size_;
}

}  // namespace eagle::io::detail
