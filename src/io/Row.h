// One row of CSV, split into cells. libcsv takes the rows whose quotes need care.
#pragma once

#include <csv.h>

#include <string_view>
#include <vector>

#include "Input.h"

namespace eagle::io::detail {

class Row {
public:
    Row();
    Row(const Row&) = delete;
    Row& operator=(const Row&) = delete;
    ~Row();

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

    std::string_view operator[](std::size_t column) const {
        return column < size_ && column < cells_.size() ? cells_[column] : std::string_view();
    }

private:
    bool splitPlain(std::string_view text, char separator);
    void add(std::string_view cell);
    void restart(unsigned char options);
    bool feed(std::string_view line);
    bool splitAcrossLines(std::string_view text);
    static void addCell(void* bytes, std::size_t length, void* self) noexcept;
    static void endRow(int terminator, void* self) noexcept;

    csv_parser parser_{};
    // Both have their full size from the start: the callbacks run inside C, where nothing may throw.
    std::vector<char> characters_;
    std::vector<std::string_view> cells_;
    std::size_t used_ = 0;
    std::size_t size_ = 0;
    std::size_t filled_ = 0;
    std::size_t bytes_ = 0;
    std::size_t lines_ = 0;
    bool ended_ = false;
    bool openQuote_ = false;
    bool tooLong_ = false;
};

}  // namespace eagle::io::detail
