// The rows of a text table.
#pragma once

#include <set>

#include "Source.h"
#include "Survey.h"

namespace eagle::io::detail {

class CsvSource final : public Source {
public:
    CsvSource(Input opened, const Names& required, const ReadOptions& options)
        : Source(std::move(opened), Format::Csv), decimal_(readTop(required, options), options.decimal) {
        for (const std::string& name : required) decimal_.learn(surveyed_[header.matches(name).front()]);
    }

    Field field(std::size_t column) const override { return {header.names.at(column)}; }

    std::string dialect() const override {
        const std::string separators[] = {"commas", "semicolons", "tabs", "blanks"};
        std::string words = separators[std::string_view(",;\t ").find(header.separator)] + " between its cells";
        if (decimal_.mark != 0) words += decimal_.mark == '.' ? ", a decimal point" : ", a decimal comma";
        return words + (header.isComment ? ", a header behind #" : "") + (hasRowNames_ ? ", row names" : "");
    }

    bool next() override {
        if (doubtedMark_ != 0 && doubtedMark_ != decimal_.mark)
            input.fail(doubtful_, " is ambiguous, since line ", line, " has the other mark", advice);
        for (blankLines = 0; !input.ahead().empty();) {
            line = input.line();
            row_.peek(input, header.separator);
            if (isComment(input.ahead(), header.separator)) {
                skipComment();
                continue;
            }
            // An empty cell in quotes is how a table of one column tells it from a blank line.
            const bool isRow = !row_.isBlank() || (width_ == 1 && input.ahead().starts_with('"'));
            if (row_.lines() > 1) noteSwallowedRow();
            input.advance(row_.bytes(), row_.lines());
            linesUp_ = linesUp();
            if (isRow) return true;
            ++blankLines;
        }
        row_.split("", header.separator);
        return false;
    }

    std::optional<double> fractionRead() const override { return input.fractionRead(); }
    std::string_view text(std::size_t column) override { return row_[column]; }
    std::string_view cell(std::size_t column) override { return checkRow(), row_[column]; }

    void checkRow() const override {
        if (!linesUp_) failForRow();
    }

    bool number(std::size_t column, NumberType type, void* value) override {
        const std::string_view digits = cell(column);
        const char mark = markIn(digits);
        const bool isPlain =
            mark == 0 || (mark == decimal_.mark && (doubtedMark_ != 0 || !mayGroupThousands(digits, mark)));
        return (isPlain && parse(digits, type, value)) || unusualNumber(column, type, value);
    }

private:
    static constexpr const char* advice = "; give the decimal mark, as --decimal . or --decimal ,";

    /// Settles the columns from the header and the first rows, and returns the separator.
    char readTop(const Names& required, const ReadOptions& options) {
        header = readHeader(input, row_, required, options.columns);
        if (header.names.size() == 1 && header.separator == options.decimal) header.separator = ';';
        line = header.line;
        if (header.titleLines > 0) {
            note("title", "left out ", header.titleLines, header.titleLines > 1 ? " lines" : " line",
                 " above the header on line ", line, " as a title");
        }
        Survey survey(input, row_, header);
        row_.split("", header.separator);
        hasRowNames_ = survey.findsRowNames(input, header, required);
        if (hasRowNames_) {
            header.names.emplace(header.names.begin());
            survey.used = header.named = header.names.size();
        }
        width_ = header.names.size();
        header.names.resize(survey.used);
        surveyed_ = std::move(survey.marks);
        return header.separator;
    }

    // Separators or a comment may end a line. With any other difference, no cell is sure to be in its column.
    bool linesUp() const {
        if (row_.hasOpenQuote()) return false;
        if (row_.size() == width_) return row_.filled() <= header.names.size();
        if (row_.size() < header.named) return false;
        return row_.filled() <= header.named || row_[width_].starts_with('#') ||
               (digitsIn(width_ - 1) != row_[width_ - 1] && parseAnyWay(digitsIn(width_ - 1)));
    }

    /// The cell without a comment that ends the line.
    std::string_view digitsIn(std::size_t column) const {
        const std::string_view typed = row_[column];
        const std::size_t hash = column + 1 == width_ ? typed.find('#', 1) : std::string_view::npos;
        return hash < typed.size() ? typed.substr(0, typed.find_last_not_of(" \t", hash - 1) + 1) : typed;
    }

    [[gnu::noinline]] bool unusualNumber(std::size_t column, NumberType type, void* value) {
        std::string digits(digitsIn(column));
        if (isMissing(digits)) return false;
        if (decimal_.isBinding && !ungroup(digits, decimal_.mark == '.' ? ',' : '.'))
            reject(column, eagle::detail::text("is not a number with the decimal mark \"", decimal_.mark, '"'));
        if (const char mark = markIn(digits); mark != 0 && !decimal_.isBinding) weigh(column, digits, mark);
        if (!parse(digits, type, value)) reject(column, whyNot(digits, type));
        return true;
    }

    // Learns from a number's mark, and refuses the number if it could be read two ways.
    void weigh(std::size_t column, std::string digits, char mark) {
        decimal_.learn(surveyed_.at(column) | markShownBy(digits));
        if (mayGroupThousands(digits, mark)) {
            if (mark != decimal_.mark) reject(column, std::string("is ambiguous") + advice);
            if (doubtedMark_ == 0) std::tie(doubtful_, doubtedMark_) = std::pair{describe(column), mark};
        } else if (!parseAnyWay(digits) && ungroup(digits, mark) && parseAnyWay(digits)) {
            reject(column, std::string("is not a number, unless it groups thousands") + advice);
        }
    }

    [[gnu::noinline]] void skipComment() {
        if (row_.size() == width_ && !input.ahead().starts_with("# ") &&
            input.ahead().substr(0, row_.bytes()).find_first_of("0123456789") < row_.bytes())
            note("comment", "line ", line, " looks like a row, but like any line that starts with # it is a comment");
        input.advance(wholeLineLength(input.ahead()), 1);
    }

    // Two ditto marks, one below the other, make a well-formed cell of the row between them.
    [[gnu::noinline]] void noteSwallowedRow() {
        const std::string_view rest = input.ahead().substr(wholeLineLength(input.ahead()));
        const std::size_t cells = 1 + std::ranges::count(rest.substr(0, lineLength(rest)), header.separator);
        if (width_ == 1 || cells != width_) return;
        note("quote", "line ", line + 1, " looks like a row, but is part of a cell whose quote opens on line ", line);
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
                   size == 1 ? " cell" : " cells", ", but the header has ", width_,
                   size == width_ + 1 ? "; if the first is the row's name, start the header with a name for it" : "");
    }

    template <class... Parts> void note(std::string_view kind, const Parts&... words) {
        if (noted_.insert(kind).second) notes.push_back(input.remark(words...));
    }

    Row row_;
    std::set<std::string_view> noted_;
    std::vector<unsigned> surveyed_;  // each column's Marks, which count once it is read as a number
    std::size_t width_ = 0;           // of the header's line
    bool hasRowNames_ = false;
    DecimalMark decimal_;
    std::string doubtful_;  // the first cell that the other mark would have made thousands
    char doubtedMark_ = 0;
    bool linesUp_ = true;
};

}  // namespace eagle::io::detail
