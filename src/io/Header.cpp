#include "Header.h"

#include <eagle/io/detail/Spelling.h>

#include <map>

namespace eagle::io::detail {
namespace {

constexpr char knownSeparators[] = {',', ';', '\t', blanks};

char fold(char c) {
    if (c == ' ') return '_';
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::string listOf(const Names& names) {
    constexpr std::size_t most = 24;
    Names shown(std::min(names.size(), most));
    for (std::size_t k = 0; k < shown.size(); ++k) shown[k] = excerpt(names[k]);
    return eagle::detail::joined(shown) + (names.size() > most ? ", ..." : "");
}

std::size_t numbersIn(const Row& row) {
    std::size_t numbers = 0;
    for (std::size_t k = 0; k < row.filled(); ++k) numbers += row[k] == "NA" || parseAnyWay(row[k]);
    return numbers;
}

class Search {
public:
    Search(Input& input, Row& row, const Names& required) : input_(input), row_(row), required_(required) {}

    Header find(const Names& given) {
        for (skipComments(); title_.size() <= TableReader::maxTitleLines; skipComments()) {
            const std::string_view text = input_.ahead();
            if (!given.empty() && !text.empty()) return fitted({.names = given, .named = given.size()});
            Header header = bestReading(text, text.substr(wholeLineLength(text)), input_.line());
            const bool isComplete = header.named > 0 && header.missing(required_).empty();
            if (auto found = isComplete && !required_.empty() ? std::nullopt : commentedHeader()) return fitted(*found);
            if (isComplete) {
                row_.peek(input_, header.separator);
                input_.advance(row_.bytes(), row_.lines());
                return fitted(std::move(header));
            }
            if (text.empty()) break;
            title_.emplace(input_.line(), text.substr(0, std::min(lineLength(text), keptBytes)));
            input_.advance(wholeLineLength(text), 1);
        }
        if (title_.empty()) input_.fail("the file is empty, or has only comments");
        if (nearest_.named > 0 && !nearest_.missing(required_).empty()) nearest_.failForLackOf(required_, input_);
        input_.fail("missing header", required_.empty() ? "" : " with the columns " + listOf(required_),
                    " in lines 1 to ", input_.line() - 1, "; if the table has none, name its columns with --columns. ",
                    nearest_.named > 0
                        ? "A header behind # has just a name for each cell of the row below"
                        : "A table is UTF-8 text with commas, semicolons, tabs or blanks between its cells");
    }

private:
    static constexpr std::size_t keptBytes = std::size_t{1} << 16;  // of a title's line, to bound the memory

    /// Skips blank lines too, and keeps the last comments that name every required column.
    void skipComments() {
        const auto isBlank = [&](char separator) { return row_.peek(input_, separator), row_.isBlank(); };
        for (comments_.clear(); !input_.ahead().empty(); input_.advance(wholeLineLength(input_.ahead()), 1)) {
            std::string_view line = input_.ahead().substr(0, lineLength(input_.ahead()));
            if (isBlank(',') || isBlank(';')) continue;
            if (!isComment(line, ',')) return;
            const bool isName = line.starts_with("#,") || line.starts_with("#;");  // of a column that counts the rows
            if (!isName) line.remove_prefix(std::min(line.size(), line.find_first_not_of("# \t")));
            if (const std::size_t gap = line.find(' '); gap > 1 && gap < line.size() && line[gap - 1] == ':')
                line.remove_prefix(gap);
            if (bestReading(line, "", input_.line()).missing(required_).empty()) comments_.emplace(input_.line(), line);
            if (comments_.size() > TableReader::maxTitleLines) comments_.erase(comments_.begin());
        }
    }

    /// The last of those comments that is a list of names. Words among blanks must be as many as the cells below.
    std::optional<Header> commentedHeader() {
        std::optional<Header> choice;
        for (const auto& [line, text] : comments_) {
            const Header header = bestReading(text, input_.ahead(), line);
            const auto isUnit = [](const std::string& name) { return name.starts_with('(') || name.starts_with('['); };
            const bool fits = input_.ahead().empty() || separatorFor(input_.ahead(), header.names.size());
            const bool mayBeProse = header.separator == blanks || header.named == 1 || required_.empty();
            if (mayBeProse && (!fits || std::ranges::any_of(header.names, isUnit))) continue;
            const auto isMoved = [&](const std::string& name) { return choice->matches(name) != header.matches(name); };
            if (choice && std::ranges::any_of(required_, isMoved))
                input_.fail("lines ", choice->line, " and ", line, " could both be the header; remove one");
            choice = header;
        }
        return choice;
    }

    /// The text's first row as a header, under the separator that yields most of the required names. A tie goes to one
    /// that suits the row below, then to any but blanks, and then to most cells.
    Header bestReading(std::string_view text, std::string_view below, std::size_t line) {
        Header best;
        std::tuple<std::size_t, bool, bool, std::size_t> bestScore;
        for (const char separator : knownSeparators) {
            row_.split(text, separator);
            if (row_.hasOpenQuote()) continue;
            Header header{.names = {}, .named = row_.filled(), .line = line, .separator = separator};
            for (std::size_t k = 0; k < row_.size(); ++k) header.names.emplace_back(row_[k]);
            header.isQuoted = text.starts_with('"');
            const std::size_t width = header.names.size();
            const std::tuple score{required_.size() - header.missing(required_).size(),
                                   width > 1 && numbersUnder(below, separator, width) > 0, separator != blanks, width};
            if (score <= bestScore) continue;
            best = std::move(header);
            bestScore = score;
        }
        if (best.missing(required_).size() < nearest_.missing(required_).size()) nearest_ = best;
        return best;
    }

    /// How many numbers the text's first row has, if this separator splits it into so many columns.
    std::size_t numbersUnder(std::string_view text, char separator, std::size_t width) {
        while (isComment(text, separator) || (!text.empty() && lineLength(text) == 0))
            text.remove_prefix(wholeLineLength(text));
        row_.split(text, separator);
        return !row_.hasOpenQuote() && row_.filled() <= width && width <= row_.size() ? numbersIn(row_) : 0;
    }

    std::optional<char> separatorFor(std::string_view text, std::size_t width) {
        const auto numbers = [&](char separator) {  // a tab or a semicolon is seldom part of a cell
            return numbersUnder(text, separator, width) * (separator == ';' || separator == '\t' ? width : 1);
        };
        const char best = std::ranges::max(knownSeparators, {}, numbers);
        return numbers(best) > 0 ? std::optional(best) : std::nullopt;
    }

    /// Only the rows tell the separator if the names are given or a comment, or if there is one name and R's row names.
    Header fitted(Header header) {
        const std::string_view rows = input_.ahead();
        const std::size_t width = header.names.size() + (header.named == 1 && rows.starts_with('"') ? 1 : 0);
        const std::optional<char> separator = separatorFor(rows, width);
        header.isComment = comments_.contains(header.line);
        if (separator && width > 1 && (header.line == 0 || header.isComment || header.named == 1))
            header.separator = *separator;
        if (header.line == 0 && !separator) {
            input_.fail("line ", input_.line(), ' ', excerpt(rows.substr(0, lineLength(rows))), " is no row of the ",
                        header.named, " columns that --columns names; it is for a table without a header");
        }
        if (!header.missing(required_).empty()) header.failForLackOf(required_, input_);
        // Sorting a sheet can carry its header down among the rows, and those above must not pass for a title.
        for (const auto& [line, text] : title_) {
            row_.split(text, header.separator);
            if (looksLikeData(header))
                input_.fail("line ", line, " looks like data, but is above the header on line ", header.line);
        }
        header.titleLines = title_.size();
        return header;
    }

    /// A lone year above several columns is a title.
    bool looksLikeData(const Header& header) const {
        const std::size_t numbers = numbersIn(row_);
        if (numbers == 0 || numbers < required_.size()) return false;
        if (row_.filled() == 1) return header.named == 1 || row_[0].size() != 4 || row_[0].find_first_of(".,-") < 4;
        const auto isGiven = [&](auto& name) { return parseAnyWay(row_[header.matches(name)[0]]).has_value(); };
        return numbers == row_.filled() || row_.size() == header.names.size() ||
               (required_.size() > 1 && std::ranges::all_of(required_, isGiven));
    }

    Input& input_;
    Row& row_;
    const Names& required_;
    std::map<std::size_t, std::string> title_;     // by line
    std::map<std::size_t, std::string> comments_;  // by line, without their #
    Header nearest_;                               // the line that lacks the fewest required names
};

}  // namespace

std::vector<std::size_t> Header::matches(std::string_view name) const {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (std::size_t k = 0; k < names.size(); ++k) {
        const std::string_view heading = names[k];
        if (heading == name) exact.push_back(k);
        if (std::ranges::equal(name, heading.substr(0, heading.find(" # ")), {}, fold, fold)) loose.push_back(k);
    }
    return exact.empty() ? loose : exact;
}

Names Header::missing(const Names& wanted) const {
    Names absent = wanted;
    std::erase_if(absent, [this](const std::string& name) { return !matches(name).empty(); });
    return absent;
}

void Header::failForLackOf(const Names& wanted, const Input& input) const {
    const Names absent = missing(wanted);
    input.fail(absent.size() > 1 ? "missing columns " : "missing column ", listOf(absent),
               line > 0 ? eagle::detail::text("; the header on line ", line) : "; the table", " has ", listOf(names));
}

Header readHeader(Input& input, Row& row, const Names& required, const Names& given) {
    return Search(input, row, required).find(given);
}

}  // namespace eagle::io::detail
