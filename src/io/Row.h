// One row of a text table, split into cells.
#pragma once

#include <vector>

#include "Input.h"

namespace eagle::io::detail {

/// As a separator, this stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// The length of the first line, without its end.
std::size_t lineLength(std::string_view text);

/// The length of the first line, with its LF, CRLF or CR.
std::size_t wholeLineLength(std::string_view text);

/// Whether the first line starts with a # that is not part of a spreadsheet's error value, such as #N/A or #DIV/0!.
bool isComment(std::string_view text, char separator);

class Row {
public:
    Row();

    /// Takes the row at the start of the text. A row whose quote is never closed ends with its first line, so that it
    /// cannot swallow the rows below. A row beyond the limits is only measured.
    void split(std::string_view text, char separator);

    /// Splits the input's next row without advancing, and throws if it is beyond the limits.
    void peek(const Input& input, char separator);

    /// How much of the text the row took.
    std::size_t bytes() const { return bytes_; }
    std::size_t lines() const { return lines_; }

    std::size_t size() const { return size_; }
    bool hasOpenQuote() const { return openQuote_; }

    /// The count of cells up to the last one that is not empty.
    std::size_t filled() const { return filled_; }
    bool isBlank() const { return filled_ == 0 && !openQuote_; }

    std::string_view operator[](std::size_t column) const {
        return column < size_ && column < cells_.size() ? cells_[column] : std::string_view();
    }

private:
    struct Cursor;

    void cut(std::string_view text, char separator);
    void copyQuoted(Cursor& cursor);
    void add(std::string_view cell);

    std::vector<char> characters_;  // of the cells, which outlast a move of the input's window
    std::vector<std::string_view> cells_;
    std::size_t size_ = 0, filled_ = 0, bytes_ = 0, lines_ = 0;
    bool openQuote_ = false;
    bool tooLong_ = false;
};

}  // namespace eagle::io::detail
