#include <eagle/io/TableReader.h>

#include "CsvSource.h"
#include "NpySource.h"

namespace eagle::io {
namespace {

// The first bytes of what users may take for a table, and what to tell them.
constexpr std::pair<std::string_view, std::string_view> otherFormats[] = {
    {"PK\3\4", "a ZIP archive, as .npz and .xlsx files are; save the table as CSV or .npy"},
    {"\xD0\xCF\x11\xE0", "an .xls workbook or another Office file; save the table as CSV UTF-8"},
    {"\xFF\xFE", "UTF-16 text, as Excel's Unicode Text is; save it as CSV UTF-8"},
    {"\xFE\xFF", "UTF-16 text; save it as CSV UTF-8"},
    {"BZh9", "compressed with bzip2; unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"},
    {"\3757zXZ", "compressed with xz; unpack it first"},
    {"PAR1\x15", "a Parquet file; save the table as CSV or .npy"},
};

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, const std::vector<std::string>& required,
                         const ReadOptions& options) {
    detail::Input input(path);
    if (options.decimal && options.decimal != '.' && options.decimal != ',') input.fail("a decimal mark is . or ,");
    for (const auto& [start, advice] : otherFormats) {
        if (input.ahead().starts_with(start)) input.fail("it is ", advice);
    }
    if (input.ahead().starts_with(detail::npyMagic)) {
        source_ = std::make_unique<detail::NpySource>(std::move(input), required, options.columns);
    } else {
        source_ = std::make_unique<detail::CsvSource>(std::move(input), required, options);
    }
}

TableReader::TableReader(TableReader&&) noexcept = default;
TableReader& TableReader::operator=(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

Format TableReader::format() const { return source_->format; }
const std::vector<std::string>& TableReader::header() const { return source_->header.names; }
Field TableReader::field(std::size_t column) const { return source_->field(column); }

std::optional<std::size_t> TableReader::find(std::string_view name) const {
    const std::vector<std::size_t> matches = source_->header.matches(name);
    if (matches.empty()) return std::nullopt;
    if (matches.size() > 1) {
        source_->input.fail("columns ", matches[0] + 1, " and ", matches[1] + 1, " could both be ",
                            detail::excerpt(name), "; rename one");
    }
    return matches.front();
}

std::size_t TableReader::column(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    source_->header.failForLackOf({std::string(name)}, source_->input);
}

bool TableReader::next() { return source_->next(); }
std::size_t TableReader::line() const { return source_->line; }
std::size_t TableReader::blankLinesAbove() const { return source_->blankLines; }
const std::vector<std::string>& TableReader::notes() const { return source_->notes; }
std::optional<double> TableReader::fractionRead() const { return source_->fractionRead(); }
std::string_view TableReader::text(std::size_t column) const { return source_->text(column); }
void TableReader::checkRow() const { source_->checkRow(); }
void TableReader::number(std::size_t column, NumberType type, void* value) const {
    if (!numberIfAny(column, type, value)) reject(column, detail::whyNot(text(column), type));
}
bool TableReader::numberIfAny(std::size_t column, NumberType type, void* value) const {
    return source_->number(column, type, value);
}
void TableReader::checkUnchanged() const { source_->input.checkUnchanged(true); }
std::string TableReader::dialect() const { return source_->dialect() + (source_->input.isPacked() ? ", gzip" : ""); }
std::string TableReader::describe(std::size_t column) const { return source_->input.remark(source_->describe(column)); }
std::string_view TableReader::cell(std::size_t column) const { return source_->cell(column); }
void TableReader::reject(std::size_t column, std::string_view complaint) const { source_->reject(column, complaint); }

}  // namespace eagle::io
