// The rows of a CSV file.
#pragma once

#include <algorithm>

#include "Numbers.h"
#include "Row.h"
#include "Source.h"

namespace eagle::io::detail {

class CsvSource final : public Source {
public:
    CsvSource(Input opened, const std::vector<std::string>& required) : Source(std::move(opened), Format::Csv) {
        header = readHeader(input, row_, required);
        line = header.line;
        width_ = header.names.size();
        survey();
    }

    Field field(std::size_t column) const override { return {header.names.at(column)}; }

    bool next() override {
        forgetRow();
        do {
            line = input.line();
            row_.peek(input, header.separator);
            if (row_.bytes() == 0) return false;
            input.advance(row_.bytes(), row_.lines());
        } while (row_.filled() == 0 && !row_.hasOpenQuote());

        // Separators at the end of a line are harmless. With any other difference, no cell is sure to be in its column.
        linesUp_ = !row_.hasOpenQuote() &&
                   (row_.size() == width_ ? row_.filled() <= header.names.size()
                                          : row_.size() >= header.named && row_.filled() <= header.named);
        return true;
    }

    std::optional<double> fractionRead() const override {
        const auto size = input.size();
        return size ? std::optional(std::min(1.0, static_cast<double>(input.offset()) / *size)) : std::nullopt;
    }

    std::string_view text(std::size_t column) override { return row_[column]; }

    void checkRow() const override {
        if (!linesUp_) failForRow();
    }

    void number(std::size_t column, NumberType type, void* value) override {
        checkRow();
        if (type != NumberType::Float64 || !parseShortDouble(row_[column], value)) parseCell(column, type, value);
    }

    /// The text as it was typed, save that a number gets the decimal point and minus sign of a clean file.
    std::string_view cell(std::size_t column) override {
        checkRow();
        const std::string_view typed = row_[column];
        const bool hasComma = typed.find(',') != std::string_view::npos;
        if (hasComma ? !mark_.isComma() : !typed.starts_with('\xE2')) return typed;
        std::string plain = plainSpelling(typed);
        return parseNumber(plain) ? keep(std::move(plain)) : typed;
    }

private:
    [[gnu::noinline]] void parseCell(std::size_t column, NumberType type, void* value) {
        const std::string_view digits = row_[column];
        if (mark_.leavesInDoubt(digits) && parseWithEitherMark(digits)) {
            reject(column, "is ambiguous; use one decimal mark throughout the file, and no thousands separators");
        }
        if (!parse(digits, type, value)) reject(column, whyNot(digits, type));
    }

    // The first rows tell the decimal mark, even for the rows before them, and whether separators at the end of the
    // header stand for columns.
    void survey() {
        constexpr int surveyedRows = 100;
        mark_ = DecimalMark(header.separator);
        std::size_t used = header.named;
        std::string_view ahead = input.ahead();
        for (int k = 0; k < surveyedRows && !ahead.empty(); k += row_.filled() > 0) {
            row_.split(ahead, header.separator);
            for (std::size_t column = 0; column < row_.filled(); ++column) mark_.observe(row_[column]);
            if (row_.size() == width_) used = std::max(used, row_.filled());
            ahead.remove_prefix(row_.bytes());
        }
        header.names.resize(used);
        row_.split("", header.separator);
    }

    [[noreturn]] void failForRow() const {
        const std::size_t size = row_.size();
        if (row_.hasOpenQuote()) input.fail("line ", line, ", column ", size, ": a quote is not closed");
        if (size == width_) input.fail("line ", line, ", column ", row_.filled(), ": the header has no name for it");
        input.fail("line ", line, ", column ", std::min(size, width_) + 1, ": the row has ", size,
                   size == 1 ? " cell" : " cells", ", but the header has ", width_);
    }

    Row row_;
    DecimalMark mark_{','};
    std::size_t width_ = 0;  // of the header's line
    bool linesUp_ = true;
};

}  // namespace eagle::io::detail
