#include "Row.h"

#include <eagle/io/CsvReader.h>

#include <new>

namespace eagle::io::detail {
namespace {

constexpr std::size_t maxBytes = CsvReader::maxLineBytes;

std::string_view withoutPadding(std::string_view cell) {
    constexpr std::string_view noBreakSpace = "\xC2\xA0";
    for (;;) {
        if (cell.starts_with(' ') || cell.starts_with('\t')) {
            cell.remove_prefix(1);
        } else if (cell.ends_with(' ') || cell.ends_with('\t')) {
            cell.remove_suffix(1);
        } else if (cell.starts_with(noBreakSpace)) {
            cell.remove_prefix(noBreakSpace.size());
        } else if (cell.ends_with(noBreakSpace)) {
            cell.remove_suffix(noBreakSpace.size());
        } else {
            return cell;
        }
    }
}

}  // namespace

Row::Row() : characters_(maxBytes + 2), cells_(CsvReader::maxColumns) {
    csv_init(&parser_, 0);
    csv_set_blk_size(&parser_, characters_.size() + 1);
}

Row::~Row() { csv_free(&parser_); }

void Row::peek(const Input& input, char separator) {
    split(input.ahead(), separator);
    if (tooLong_) input.fail("line ", input.line(), " is longer than the limit of ", maxBytes, " bytes");
    if (size_ > cells_.size()) {
        input.fail("line ", input.line(), " has ", size_, " columns, more than the limit of ", cells_.size());
    }
}

void Row::split(std::string_view text, char separator) {
    csv_set_delim(&parser_, separator);
    text = text.substr(0, maxBytes + 2);
    const std::string_view line = text.substr(0, lineLength(text));
    bytes_ = line.size() + wholeLineLength(text.substr(line.size()));
    lines_ = 1;
    tooLong_ = line.size() > maxBytes;
    openQuote_ = false;

    // Within one line a stray quote is just a character.
    restart(CSV_REPALL_NL);
    if (tooLong_ || (feed(line) && feed("\n") && ended_) || splitAcrossLines(text)) return;

    openQuote_ = true;
    restart(0);
    feed(line);
    csv_fini(&parser_, addCell, nullptr, this);
}

// A cell may hold line breaks only if the row's quotes are all in order.
bool Row::splitAcrossLines(std::string_view text) {
    restart(CSV_STRICT);
    std::size_t bytes = 0;
    std::size_t lines = 0;
    for (; !ended_ && bytes < text.size(); ++lines) {
        const std::string_view rest = text.substr(bytes);
        if (bytes + lineLength(rest) > maxBytes) return false;
        const std::string_view line = rest.substr(0, wholeLineLength(rest));
        if (!feed(line)) return false;
        bytes += line.size();
    }
    if (!ended_) feed("\n");  // the last line of a file needs no end
    if (!ended_) return false;
    bytes_ = bytes;
    lines_ = lines;
    return true;
}

void Row::restart(unsigned char options) {
    csv_fini(&parser_, nullptr, nullptr, nullptr);
    csv_set_opts(&parser_, options);
    used_ = size_ = filled_ = 0;
    ended_ = false;
}

bool Row::feed(std::string_view line) {
    if (csv_parse(&parser_, line.data(), line.size(), addCell, endRow, this) == line.size()) return true;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    return false;
}

void Row::addCell(void* bytes, std::size_t length, void* self) noexcept {
    Row& row = *static_cast<Row*>(self);
    const std::string_view cell = withoutPadding({static_cast<const char*>(bytes), length});
    char* const copy = row.characters_.data() + row.used_;
    row.used_ += cell.copy(copy, cell.size());
    if (row.size_ < row.cells_.size()) row.cells_[row.size_] = {copy, cell.size()};
    ++row.size_;
    if (!cell.empty()) row.filled_ = row.size_;
}

void Row::endRow(int /*terminator*/, void* self) noexcept { static_cast<Row*>(self)->ended_ = true; }

}  // namespace eagle::io::detail
