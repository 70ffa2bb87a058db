// Writes comma-separated rows, in which text stays text.
#pragma once

#include <csv.h>

#include <algorithm>

#include "Numbers.h"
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
        if (looksLikeFormula(value)) {
            text(column, std::string("'").append(value));
            return;
        }
        const std::size_t most = 2 * value.size() + 2;
        char* const start = block_.room(most + 1);
        // An empty cell alone would be a blank line.
        const bool quoted = value.empty() ? fields.size() == 1 : needsQuotes(value);
        endCell(start, quoted ? csv_write(start, most, value.empty() ? "" : value.data(), value.size())
                              : value.copy(start, value.size()));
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

    // A signed number is no formula, and must stay a number when a column is copied through as text.
    static bool looksLikeFormula(std::string_view value) {
        const auto* const first =
            std::ranges::find_if(value, [](char c) { return c != ' ' && c != '\t' && c != '\r' && c != '\n'; });
        if (first == value.end() || (*first != '=' && *first != '+' && *first != '-' && *first != '@')) return false;
        return !parseNumber(value) || value.ends_with(')');  // -nan(A1) parses too
    }

    // Semicolons and tabs count, because some spreadsheets split at them too.
    static bool needsQuotes(std::string_view value) {
        const auto isSpecial = [](unsigned char c) { return c == ',' || c == '"' || c == ';' || c < ' '; };
        return value.starts_with(' ') || value.ends_with(' ') || std::ranges::any_of(value, isSpecial);
    }

    Block block_;
};

}  // namespace eagle::io::detail
