#include "Header.h"

#include <eagle/io/TableReader.h>

#include <algorithm>
#include <map>
#include <utility>

#include "Numbers.h"

namespace eagle::io::detail {
namespace {

char fold(char c) {
    if (c == ' ') return '_';
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool isSpellingOf(std::string_view name, std::string_view heading) {
    if (heading.starts_with("# ")) heading.remove_prefix(2);  // as NumPy's savetxt opens its header
    return std::ranges::equal(name, heading, {}, fold, fold);
}

std::string listOf(const std::vector<std::string>& names) {
    constexpr std::size_t most = 24;
    std::string list;
    for (std::size_t k = 0; k < std::min(names.size(), most); ++k) list += (k > 0 ? ", " : "") + excerpt(names[k]);
    return names.size() > most ? list + ", ..." : list;
}

// The input's next row as a header, under the separator that yields most of the required names, then most cells.
Header bestReading(const Input& input, Row& row, const std::vector<std::string>& required) {
    Header best;
    std::pair<std::size_t, std::size_t> bestScore;
    for (const char separator : {',', ';', '\t'}) {
        row.peek(input, separator);
        if (row.filled() == 0) return {};
        if (row.hasOpenQuote()) continue;
        Header header{.names = {}, .named = row.filled(), .line = input.line(), .separator = separator};
        for (std::size_t k = 0; k < row.size(); ++k) header.names.emplace_back(row[k]);
        const std::pair score{required.size() - header.missing(required).size(), row.size()};
        if (score > bestScore) {
            best = std::move(header);
            bestScore = score;
        }
    }
    return best;
}

bool looksLikeData(const Header& candidate, std::size_t requiredCount) {
    const auto isNumber = [](std::string_view cell) { return parseWithEitherMark(cell).has_value(); };
    return candidate.named > 1 &&
           std::cmp_greater_equal(std::ranges::count_if(candidate.names, isNumber), requiredCount);
}

}  // namespace

std::vector<std::size_t> Header::matches(std::string_view name) const {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (std::size_t k = 0; k < names.size(); ++k) {
        if (names[k] == name) exact.push_back(k);
        if (isSpellingOf(name, names[k])) loose.push_back(k);
    }
    return exact.empty() ? loose : exact;
}

std::vector<std::string> Header::missing(const std::vector<std::string>& wanted) const {
    std::vector<std::string> absent = wanted;
    std::erase_if(absent, [this](const std::string& name) { return !matches(name).empty(); });
    return absent;
}

void Header::failForLackOf(const std::vector<std::string>& wanted, const Input& input) const {
    const std::vector<std::string> absent = missing(wanted);
    input.fail(absent.size() > 1 ? "missing columns " : "missing column ", listOf(absent),
               line > 0 ? eagle::detail::text("; the header on line ", line) : "; the array", " has ", listOf(names));
}

Header readHeader(Input& input, Row& row, const std::vector<std::string>& required) {
    Header nearest;
    std::map<std::size_t, std::size_t> dataLineOfWidth;
    std::size_t titleLines = 0;
    while (!input.ahead().empty() && titleLines <= TableReader::maxTitleLines) {
        row.peek(input, ',');
        if (row.filled() == 0) {
            input.advance(row.bytes(), row.lines());
            continue;
        }

        Header header = bestReading(input, row, required);
        if (header.named > 0 && header.missing(required).empty()) {
            // Sorting a sheet can carry its header down among the rows, and those above must not pass for a title.
            if (const auto data = dataLineOfWidth.find(header.names.size()); data != dataLineOfWidth.end()) {
                input.fail("line ", data->second, " looks like data, but is above the header on line ", header.line);
            }
            row.peek(input, header.separator);
            input.advance(row.bytes(), row.lines());
            return header;
        }

        if (looksLikeData(header, required.size())) dataLineOfWidth.emplace(header.names.size(), header.line);
        if (header.missing(required).size() < nearest.missing(required).size()) nearest = std::move(header);
        input.advance(wholeLineLength(input.ahead()), 1);
        ++titleLines;
    }

    if (titleLines == 0) input.fail("the file is empty");
    if (nearest.named > 0) nearest.failForLackOf(required, input);
    input.fail("missing header", required.empty() ? "" : " with the columns ", listOf(required), " in lines 1 to ",
               input.line() - 1, "; a table is UTF-8 text with commas, semicolons or tabs between its cells");
}

}  // namespace eagle::io::detail
