#include <eagle/io/CsvReader.h>

#include <algorithm>

#include "Header.h"
#include "Input.h"
#include "Numbers.h"
#include "Row.h"

namespace eagle::io {

struct CsvReader::State {
    State(const std::filesystem::path& path, const std::vector<std::string>& required)
        : input(path), header(readHeader(input, row, required)), mark(header.separator), line(header.line) {
        // The first rows tell the decimal mark, even for the rows before them.
        constexpr int surveyedRows = 100;
        std::string_view ahead = input.ahead();
        for (int k = 0; k < surveyedRows && !ahead.empty(); k += row.filled() > 0) {
            row.split(ahead, header.separator);
            for (std::size_t column = 0; column < row.filled(); ++column) mark.observe(row[column]);
            ahead.remove_prefix(row.bytes());
        }
        row.split("", header.separator);
    }

    detail::Input input;
    detail::Row row;
    detail::Header header;
    detail::DecimalMark mark;
    std::size_t line;
};

CsvReader::CsvReader(const std::filesystem::path& path, const std::vector<std::string>& required)
    : state_(std::make_unique<State>(path, required)) {}
CsvReader::CsvReader(CsvReader&&) noexcept = default;
CsvReader& CsvReader::operator=(CsvReader&&) noexcept = default;
CsvReader::~CsvReader() = default;

const std::vector<std::string>& CsvReader::header() const { return state_->header.names; }

std::optional<std::size_t> CsvReader::find(std::string_view name) const {
    const std::vector<std::size_t> matches = state_->header.matches(name);
    if (matches.empty()) return std::nullopt;
    if (matches.size() > 1) {
        state_->input.fail("line ", state_->header.line, ": columns ", matches[0] + 1, " and ", matches[1] + 1,
                           " could both be ", detail::excerpt(name), "; rename one");
    }
    return matches.front();
}

std::size_t CsvReader::column(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    state_->header.failForLackOf({std::string(name)}, state_->input);
}

bool CsvReader::next() {
    detail::Input& input = state_->input;
    detail::Row& row = state_->row;
    do {
        state_->line = input.line();
        row.peek(input, state_->header.separator);
        if (row.bytes() == 0) return false;
        input.advance(row.bytes(), row.lines());
    } while (row.filled() == 0 && !row.hasOpenQuote());
    return true;
}

std::size_t CsvReader::line() const { return state_->line; }

std::string_view CsvReader::text(std::size_t column) const { return state_->row[column]; }

void CsvReader::checkRow() const {
    const auto& [input, row, header, mark, line] = *state_;
    if (row.hasOpenQuote()) input.fail("line ", line, ", column ", row.size(), ": a quote is not closed");

    // Separators at the end of a line are harmless. With any other difference, no cell is sure to be in its column.
    const std::size_t width = header.names.size();
    if (row.size() == width || (row.size() >= header.named && row.filled() <= header.named)) return;
    input.fail("line ", line, ", column ", std::min(row.size(), width) + 1, ": the row has ", row.size(),
               row.size() == 1 ? " cell" : " cells", ", but the header has ", width);
}

double CsvReader::number(std::size_t column) const {
    checkRow();
    const std::string_view cell = text(column);
    const std::optional<double> value = detail::parseWithEitherMark(cell);
    if (!value) reject(column, detail::whyNoNumber(cell));
    if (state_->mark.leavesInDoubt(cell)) {
        reject(column, "is ambiguous; use one decimal mark throughout the file, and no thousands separators");
    }
    return *value;
}

void CsvReader::reject(std::size_t column, std::string_view complaint) const {
    const std::string name = column < header().size() ? detail::excerpt(header()[column]) : "";
    state_->input.fail("line ", line(), ", column ", column + 1, name.empty() ? "" : " ", name, ": ",
                       detail::excerpt(text(column)), ' ', complaint);
}

}  // namespace eagle::io
