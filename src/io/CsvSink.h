// Writes comma-separated rows, in which text stays text.
#pragma once

#include "Sink.h"

namespace eagle::io::detail {

/// Each cell is followed by a comma, and the last one's becomes the end of the line.
class CsvSink final : public Sink {
public:
    CsvSink(const std::filesystem::path& path, std::vector<Field> columns) : Sink(path, std::move(columns)) {
        for (std::size_t column = 0; column < fields.size(); ++column) {
            const Field& field = fields[column];
            if (field.origin && !field.origin->isUnderstood()) {
                output.fail("CSV cannot hold the column ", excerpt(field.name), " of NumPy type ",
                            excerpt(field.origin->descr), "; write a .npy file, or convert the field with astype");
            }
            text(column, field.name);
        }
        endRow();
    }

    void text(std::size_t column, std::string_view value) override {
        // An empty cell alone would be a blank line, and a # at the start a comment.
        const bool isQuoted =
            value.empty() ? fields.size() == 1 : needsQuotes(value) || (column == 0 && value[0] == '#');
        char* const start = block_.room(2 * value.size() + 4);
        char* end = start;
        if (isQuoted) *end++ = '"';
        if (looksLikeFormula(value)) *end++ = '\'';
        if (!isQuoted) end += value.copy(end, value.size());
        for (std::size_t k = 0; isQuoted && k < value.size(); ++k)
            end = std::fill_n(end, value[k] == '"' ? 2 : 1, value[k]);
        if (isQuoted) *end++ = '"';
        endCell(start, end - start);
    }

    void number(std::size_t /*column*/, NumberType type, const void* value) override {
        char* const start = block_.room(maxDecimalBytes + 1);
        endCell(start, writeDecimal(start, type, value) - start);
    }

    void endRow() override {
        block_.room(0)[-1] = '\n';
        if (block_.isFull()) output.write(block_.take());
    }

    void finish() override { output.write(block_.take()); }

private:
    void endCell(char* start, std::size_t length) {
        start[length] = ',';
        block_.grow(length + 1);
    }

    // Semicolons and tabs count, because some spreadsheets split at them too.
    static bool needsQuotes(std::string_view value) {
        const auto isSpecial = [](unsigned char c) { return c <= ',' ? c == ',' || c == '"' || c < ' ' : c == ';'; };
        return value.starts_with(' ') || value.ends_with(' ') || std::ranges::any_of(value, isSpecial);
    }

    Block block_;
};

}  // namespace eagle::io::detail
