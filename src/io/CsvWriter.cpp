#include <csv.h>
#include <eagle/io/CsvWriter.h>

#include <algorithm>
#include <cmath>

#include "Numbers.h"
#include "Output.h"

namespace eagle::io {
namespace {

constexpr std::size_t blockBytes = std::size_t{1} << 16;

// A signed number is no formula, and must stay a number when a column is copied through as text.
bool looksLikeFormula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos || std::string_view("=+-@").find(text[first]) == std::string_view::npos) {
        return false;
    }
    return !std::isfinite(detail::parseNumber(text).value_or(NAN));
}

// Semicolons and tabs count, because some spreadsheets split at them too.
bool needsQuotes(std::string_view text) {
    const auto isSpecial = [](unsigned char c) { return c == ',' || c == '"' || c == ';' || c < ' '; };
    return text.starts_with(' ') || text.ends_with(' ') || std::ranges::any_of(text, isSpecial);
}

}  // namespace

struct CsvWriter::State {
    State(const std::filesystem::path& path, std::size_t width) : output(path), columns(width) {}

    detail::Output output;
    std::size_t columns;
    std::size_t cells = 0;
    std::string block;
};

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& header)
    : state_(std::make_unique<State>(path, header.size())) {
    if (header.empty()) state_->output.fail("a table needs at least one column");
    for (const std::string& name : header) text(name);
    endRow();
}
CsvWriter::CsvWriter(CsvWriter&&) noexcept = default;
CsvWriter& CsvWriter::operator=(CsvWriter&&) noexcept = default;
CsvWriter::~CsvWriter() = default;

CsvWriter& CsvWriter::text(std::string_view value) {
    const std::string guarded = looksLikeFormula(value) ? std::string("'").append(value) : "";
    if (!guarded.empty()) value = guarded;
    if (value.empty() && state_->columns == 1) return cell("\"\"");  // or the row would be a blank line
    if (!needsQuotes(value)) return cell(value);

    std::string quoted(2 * value.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), value.data(), value.size()));
    return cell(quoted);
}

CsvWriter& CsvWriter::cell(std::string_view bytes) {
    auto& [output, columns, cells, block] = *state_;
    output.checkOpen();
    if (cells++ > 0) block += ',';
    block += bytes;
    return *this;
}

void CsvWriter::endRow() {
    auto& [output, columns, cells, block] = *state_;
    if (cells != columns) output.fail("a row has ", cells, " cells, but the header has ", columns);
    cells = 0;
    block += '\n';
    if (block.size() < blockBytes) return;
    output.write(block);
    block.clear();
}

void CsvWriter::commit() {
    auto& [output, columns, cells, block] = *state_;
    if (cells > 0) output.fail("the last row was not ended");
    output.write(block);
    output.commit();
}

}  // namespace eagle::io
