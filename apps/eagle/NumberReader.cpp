#include "NumberReader.h"

namespace eagle::command {
namespace {

/// NaN for a cell whose fault will be told if the row is a sample.
double numberAt(const io::TableReader& table, std::size_t column) {
    try {
        return table.number(column);
    } catch (const Error&) {
        return NAN;
    }
}

/// Whether a cell of a file's first line can only be a column's name, and not a value or a stand-in for a missing one.
bool isHeading(const std::string& cell, NumberType type) {
    double value = 0;
    if (io::detail::parse(cell, NumberType::Float64, &value) || io::detail::parse(cell, type, &value)) return false;
    const bool isSheetError = cell.ends_with('!') || cell.ends_with('?');  // such as #DIV/0!
    return cell.find_first_not_of("0123456789+-.") == 0 && !isSheetError && !io::detail::isMissing(cell);
}

/// Returns the file, and the first of its columns unless they have the table's names. Without these names, a file with
/// just as many columns serves.
std::pair<io::TableReader, std::optional<std::size_t>> openLookup(const Column& column, const std::string& path,
                                                                  std::optional<char> decimal) {
    const std::vector<std::string> headings = column.headings();
    const bool canReopen = std::filesystem::is_regular_file(path);
    std::optional<io::TableReader> named;
    std::exception_ptr lack;
    try {
        if (canReopen) named.emplace(path, headings, io::ReadOptions{decimal});
    } catch (const Error&) {
        lack = std::current_exception();
    }
    // Among words with blanks between them, the name may be only part of a heading.
    if (named && !named->dialect().starts_with("blanks")) return {*std::move(named), std::nullopt};

    io::TableReader table(path, {}, {decimal});
    std::vector<std::string> names = table.header();
    const bool isNumbered = names.size() == headings.size() + 1 && names[0].empty();  // by R's or pandas' row names
    if (isNumbered) names.erase(names.begin());
    const auto isNamed = [&](const std::string& heading) { return table.find(heading).has_value(); };
    if (names.size() != headings.size() || std::ranges::any_of(headings, isNamed) ||
        (named && named->line() != table.line())) {
        if (lack && table.format() == io::Format::Csv) std::rethrow_exception(lack);
        return {std::move(named).value_or(std::move(table)), std::nullopt};
    }
    const auto isName = [&](const std::string& cell) { return isHeading(cell, column.type); };
    if (table.format() != io::Format::Csv || std::ranges::all_of(names, isName))
        return {std::move(table), isNumbered ? 1 : 0};

    // A whole number may be a name, as pandas gives them, but a fraction is the first value.
    const auto isFraction = [](const std::string& cell) {
        double value = 0;
        return cell.find('.') < cell.size() && io::detail::parse(cell, NumberType::Float64, &value);
    };
    if (canReopen && std::ranges::all_of(names, isFraction))
        return {io::TableReader(path, headings, {decimal, headings}), std::nullopt};
    detail::fail("reading " + path, "line ", table.line(), " could be a header or the first value; start the file ",
                 "with the line ", joined(headings, ","));
}

}  // namespace

NumberReader::NumberReader(io::TableReader& table, std::vector<Reading> wanted)
    : readings(std::move(wanted)), table_(table) {
    // Only text can come from a spreadsheet, or an output that was made of it.
    if (table.format() != io::Format::Csv && std::ranges::count(table.header(), "status") == 0) return;
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        if (column == 0 || std::ranges::count(readings, column, &Reading::column) == 0) labelColumns_.push_back(column);
    }
}

bool NumberReader::next() {
    if (const std::optional<bool> peeked = std::exchange(peeked_, std::nullopt)) return *peeked;
    bool hasRow = table_.next();
    for (; hasRow && isTotal(); hasRow = table_.next()) {
        noteSparingly(totals_, [&] { return table_.describe(label_.value_or(0)) + " is a total, and is left out"; });
        for (Reading& reading : readings) reading.earlier += std::exchange(reading.sum, 0);
    }
    while (noted_ < table_.notes().size()) note(table_.notes()[noted_++]);
    samples_ += hasRow ? 1 : 0;
    return hasRow;
}

// A sheet shows its sums rounded, and may leave some out. To repeat the only row above is no sign of a sum.
bool NumberReader::isTotal() {
    constexpr double tolerance = 1e-3;
    label_.reset();
    for (const std::size_t column : labelColumns_) {
        if (!label_ && io::labelsTotal(table_.text(column))) label_ = column;
    }
    return label_ && samples_ >= 2 && std::ranges::all_of(readings, [&](const Reading& reading) {
               if (reading.column == label_ || io::detail::isMissing(table_.text(reading.column)))
                   return !hasNamesake_ || totals_ > 0;
               const double value = numberAt(table_, reading.column);
               const auto isNear = [&](double sum) { return std::abs(value - sum) <= tolerance * std::abs(sum); };
               return isNear(reading.sum) || isNear(reading.sum + reading.earlier);
           });
}

std::optional<std::string> NumberReader::doubtOfLabel() {
    if (std::exchange(hasNamesake_, true)) return std::nullopt;
    std::string label = table_.describe(label_.value_or(0)) + " labels a row that is no sum of those above";
    peeked_ = next();
    if (!*peeked_) return label;
    note(label, ", so it is a sample");
    return std::nullopt;
}

detail::Block readLookup(const Column& column, const std::string& path, std::optional<char> decimal) {
    auto [table, first] = openLookup(column, path, decimal);
    std::vector<NumberReader::Reading> readings;
    for (const std::string& heading : column.headings())
        readings.push_back({first ? *first + readings.size() : table.column(heading), column.type, readings.size()});
    NumberReader numbers(table, readings);
    std::vector<std::string> components(readings.size());
    while (numbers.next()) {
        if (table.blankLinesAbove() > 0) {
            detail::fail("reading " + path, "line ", table.line() - table.blankLinesAbove(),
                         ", column 1: a blank line ",
                         "could be a missing value, which would shift those below; fill it in or remove it");
        }
        for (NumberReader::Reading& reading : numbers.readings) {
            alignas(double) char value[sizeof(double)];
            if (!numbers.read(reading, value)) table.reject(reading.column, "is empty or missing; fill it in");
            components[reading.variable].append(value, reading.size);
        }
        if (const auto doubt = numbers.endRow())
            detail::fail("--table " + column.name, *doubt, "; remove or rename it");
    }
    if (components[0].empty()) detail::fail("reading " + path, "the table ", column.name, " has no rows");
    return detail::Block::of(joined(components, ""));
}

}  // namespace eagle::command
