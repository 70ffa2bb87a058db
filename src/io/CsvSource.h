// The rows of a CSV file.
#pragma once

#include <algorithm>
#include <map>

#include "DecimalMark.h"
#include "Row.h"
#include "Source.h"

namespace eagle::io::detail {

class CsvSource final : public Source {
public:
    CsvSource(Input opened, const std::vector<std::string>& required) : Source(std::move(opened), Format::Csv) {
        header = readHeader(input, row_, required);
        line = header.line;
        width_ = header.names.size();
        if (header.titleLines > 0) {
            notes.push_back(input.remark("left out ", header.titleLines, header.titleLines > 1 ? " lines" : " line",
                                         " above the header on line ", line, " as a title"));
        }
        survey(required);
    }

    Field field(std::size_t column) const override { return {header.names.at(column)}; }

    bool next() override {
        forgetRow();
        if (!guesses_.empty()) checkGuesses();
        for (blankLines = 0;; ++blankLines) {
            line = input.line();
            row_.peek(input, header.separator);
            if (row_.bytes() == 0) return false;
            // An empty cell in quotes is how a table of one column tells it from a blank line.
            const bool isRow =
                row_.filled() > 0 || row_.hasOpenQuote() || (width_ == 1 && input.ahead().starts_with('"'));
            if (row_.lines() > 1 && !hasNotedQuote_) noteSwallowedRow();
            input.advance(row_.bytes(), row_.lines());
            if (isRow) break;
        }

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
        const char mark = markIn(typed);
        if (mark != 0) {
            mark_.observe(column, typed, mark);
            if (!hasNotedPoint_ && mayGroupThousands(typed, '.') && !mark_.isDecimal('.')) noteCopiedPoint(column);
        }
        if (mark == ',' ? !mark_.hasDecimalComma(typed) : !typed.starts_with('\xE2')) return typed;
        std::string plain = plainSpelling(typed);
        return parseNumber(plain) ? keep(std::move(plain)) : typed;
    }

private:
    static constexpr std::string_view ambiguous =
        "is ambiguous; use one decimal mark throughout the file, and no thousands separators";

    [[gnu::noinline]] void parseCell(std::size_t column, NumberType type, void* value) {
        const std::string_view digits = row_[column];
        if (!parse(digits, type, value)) {
            if (markIn(digits) != 0 && parseWithEitherMark(digits)) weigh(column, markIn(digits));
            reject(column, whyNot(digits, type));
        }
        if (const char mark = markIn(digits); mark != 0 && !mark_.isSettled(column, mark)) weigh(column, mark);
    }

    // Learns from a number's mark, and refuses the number if it may be grouped.
    [[gnu::noinline]] void weigh(std::size_t column, char mark) {
        mark_.setRead(column);
        mark_.observe(column, row_[column], mark);
        if (mayGroupThousands(row_[column], mark)) {
            if (!mark_.isDecimal(mark)) reject(column, ambiguous);
            if (!mark_.isProven(mark) && !guesses_.contains(mark)) guesses_[mark] = describe(column);
        }
    }

    // A later row can show that an earlier one was misread. That is a fault of the whole file.
    [[gnu::noinline]] void checkGuesses() {
        for (const auto& [mark, cell] : guesses_) {
            if (mark_.isDecimal(mark)) continue;
            input.fail(cell, ' ', ambiguous, " (line ", line, " has the other mark)");
        }
        std::erase_if(guesses_, [this](const auto& guess) { return mark_.isProven(guess.first); });
    }

    [[gnu::noinline]] void noteCopiedPoint(std::size_t column) {
        if (!parseWithEitherMark(row_[column])) return;
        notes.push_back(
            input.remark(describe(column), " is copied as it stands, though its point may group thousands"));
        hasNotedPoint_ = true;
    }

    // Two ditto marks, one below the other, make a well-formed cell of the row between them.
    [[gnu::noinline]] void noteSwallowedRow() {
        const std::string_view rest = input.ahead().substr(wholeLineLength(input.ahead()));
        const std::size_t cells = 1 + std::ranges::count(rest.substr(0, lineLength(rest)), header.separator);
        if (width_ == 1 || cells != width_) return;
        notes.push_back(input.remark("line ", line + 1,
                                     " looks like a row, but is part of a cell whose quote opens on line ", line));
        hasNotedQuote_ = true;
    }

    // The first rows tell the decimal mark, even for the rows before them, and whether separators at the end of the
    // header stand for columns.
    void survey(const std::vector<std::string>& required) {
        constexpr int surveyedRows = 100;
        mark_ = DecimalMark(header.separator, width_);
        for (const std::string& name : required) mark_.setRead(header.matches(name).front());
        std::size_t used = header.named;
        std::string_view ahead = input.ahead();
        for (int k = 0; k < surveyedRows && !ahead.empty(); k += row_.filled() > 0) {
            row_.split(ahead, header.separator);
            for (std::size_t column = 0; column < std::min(row_.filled(), width_); ++column) {
                if (const char mark = markIn(row_[column]); mark != 0) mark_.observe(column, row_[column], mark);
            }
            if (row_.size() == width_) used = std::max(used, row_.filled());
            ahead.remove_prefix(row_.bytes());
        }
        header.names.resize(used);
        row_.split("", header.separator);
    }

    [[noreturn]] void failForRow() const {
        const std::size_t size = row_.size();
        if (row_.hasOpenQuote() && row_[size - 1].find('"') != std::string_view::npos) {
            input.fail("line ", line, ", column ", size, ": the cell starts with a quote but does not end with one; ",
                       "put all of it in quotes, and double those within");
        }
        if (row_.hasOpenQuote()) input.fail("line ", line, ", column ", size, ": a quote is not closed");
        if (size == width_) input.fail("line ", line, ", column ", row_.filled(), ": the header has no name for it");
        input.fail("line ", line, ", column ", std::min(size, width_) + 1, ": the row has ", size,
                   size == 1 ? " cell" : " cells", ", but the header has ", width_);
    }

    Row row_;
    DecimalMark mark_;
    std::map<char, std::string> guesses_;  // for each mark, the first cell that was read as a decimal without proof
    std::size_t width_ = 0;                // of the header's line
    bool linesUp_ = true;
    bool hasNotedPoint_ = false;
    bool hasNotedQuote_ = false;
};

}  // namespace eagle::io::detail
