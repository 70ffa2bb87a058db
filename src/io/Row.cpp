#include "Row.h"

#include <eagle/io/TableReader.h>

#include <algorithm>
#include <new>

namespace eagle::io::detail {
namespace {

constexpr std::size_t maxBytes = TableReader::maxLineBytes;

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

Row::Row() : characters_(maxBytes + 2), cells_(TableReader::maxColumns) {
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
    text = text.substr(0, maxBytes + 2);
    lines_ = 1;
    openQuote_ = tooLong_ = false;
    if (splitPlain(text, separator)) return;

    csv_set_delim(&parser_, separator);
    const std::string_view line = text.substr(0, lineLength(text));
    bytes_ = line.size() + wholeLineLength(text.substr(line.size()));
    tooLong_ = line.size() > maxBytes;

    // Within one line a stray quote is just a character.
    restart(CSV_REPALL_NL);
    if (tooLong_ || (feed(line) && feed("\n") && ended_) || splitAcrossLines(text)) return;

    openQuote_ = true;
    restart(0);
    feed(line);
    csv_fini(&parser_, addCell, nullptr, this);
}

// Most lines have quotes only around whole cells, if at all. Cutting them here is several times as fast as libcsv.
bool Row::splitPlain(std::string_view text, char separator) {
    size_ = filled_ = 0;
    char* const copy = characters_.data();
    std::size_t end = 0;
    const auto copyUpTo = [&](char stop) {
        const std::size_t start = end;
        for (; end < text.size(); ++end) {
            const char c = copy[end] = text[end];
            if (c == stop || (c <= '"' && (c == '"' || c == '\n' || c == '\r'))) break;
        }
        add({copy + start, end - start});
    };
    const auto skip = [&](char c) {
        const bool isNext = end < text.size() && text[end] == c;
        end += isNext;
        return isNext;
    };
    do {
        const bool isQuoted = skip('"');
        copyUpTo(isQuoted ? '"' : separator);
        if (isQuoted && !skip('"')) return false;
    } while (skip(separator));

    tooLong_ = end > maxBytes;
    const bool hasReturn = skip('\r');
    const bool hasEnded = skip('\n') || hasReturn || end == text.size();
    bytes_ = end;
    return hasEnded;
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
    char* const copy = row.characters_.data() + row.used_;
    row.used_ += std::string_view(static_cast<const char*>(bytes), length).copy(copy, length);
    row.add({copy, length});
}

inline void Row::add(std::string_view cell) {
    const auto isPrintable = [](char c) { return c > ' ' && c <= '~'; };
    if (!cell.empty() && !(isPrintable(cell.front()) && isPrintable(cell.back()))) cell = withoutPadding(cell);
    if (size_ < TableReader::maxColumns) cells_[size_] = cell;
    ++size_;
    if (!cell.empty()) filled_ = size_;
}

void Row::endRow(int /*terminator*/, void* self) noexcept { static_cast<Row*>(self)->ended_ = true; }

}  // namespace eagle::io::detail
