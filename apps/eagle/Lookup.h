// Reads the file that --table names.
#pragma once

#include <eagle/ensemble/detail/Parcel.h>
#include <eagle/io.h>

#include <numeric>

#include "Intake.h"
#include "Settings.h"

namespace eagle::command {

/// Whether a cell of a file's first line can only be a column's name, and not a value or a stand-in for a missing one.
inline bool isHeading(const std::string& cell, NumberType type) {
    double value = 0;
    if (io::detail::parse(cell, NumberType::Float64, &value) || io::detail::parse(cell, type, &value)) return false;
    const bool isSheetError = cell.ends_with('!') || cell.ends_with('?');  // such as #DIV/0!
    return cell.find_first_not_of("0123456789+-.") == 0 && !isSheetError && !io::detail::isMissing(cell);
}

/// The file's columns that have the table's name, or else all of them, if they are just as many as it needs.
inline std::pair<io::TableReader, std::vector<std::size_t>> openLookup(const Column& column, const std::string& path,
                                                                       std::optional<char> decimal) {
    const std::vector<std::string> headings = column.headings();
    std::vector<std::size_t> sources(headings.size());
    const auto byName = [&](io::TableReader table) {
        for (std::size_t k = 0; k < sources.size(); ++k) sources[k] = table.column(headings[k]);
        return std::pair{std::move(table), sources};
    };
    io::TableReader table(path, {}, {decimal});
    const auto isNamed = [&](const std::string& heading) { return table.find(heading).has_value(); };
    const bool isCsv = table.format() == io::Format::Csv;
    const bool canReopen = isCsv && std::filesystem::is_regular_file(path);
    if (std::ranges::any_of(headings, isNamed))
        return byName(canReopen ? io::TableReader(path, headings, {decimal}) : std::move(table));

    std::vector<std::string> names = table.header();
    const bool isNumbered = names.size() == headings.size() + 1 && names[0].empty();  // by R's or pandas' row names
    if (isNumbered) names.erase(names.begin());
    const bool fits = names.size() == headings.size();
    if (canReopen) {
        // A whole number may be a name, as pandas gives them, but a fraction is the first value.
        double value = 0;
        const bool isBare =
            fits && std::ranges::all_of(names, [&](const std::string& cell) {
                return cell.find('.') < cell.size() && io::detail::parse(cell, NumberType::Float64, &value);
            });
        try {
            io::TableReader again(path, headings, {decimal, isBare ? headings : decltype(names)()});
            if (isBare || !fits || again.line() != table.line()) return byName(std::move(again));
        } catch (const Error&) {
            if (!fits) throw;
        }
    }
    if (!fits) return byName(std::move(table));
    const auto isName = [&](const std::string& cell) { return isHeading(cell, column.type); };
    if (isCsv && !std::ranges::all_of(names, isName)) {
        detail::fail("reading " + path, "line ", table.line(), " could be a header or the first value; start the file ",
                     "with the line ", joined(headings, ","));
    }
    std::iota(sources.begin(), sources.end(), isNumbered ? 1 : 0);
    return {std::move(table), sources};
}

/// Its values, one component after another.
inline detail::Block readLookup(const Column& column, const std::string& path, std::optional<char> decimal) {
    auto [table, sources] = openLookup(column, path, decimal);
    Intake intake(table);
    for (const std::size_t source : sources) intake.use(source, column.type);
    const std::size_t size = detail::sizeOf(column.type);
    std::vector<std::vector<std::byte>> components(sources.size());
    std::size_t rows = 0;
    for (; intake.next(); ++rows) {
        if (table.blankLinesAbove() > 0) {
            detail::fail("reading " + path, "line ", table.line() - table.blankLinesAbove(),
                         ", column 1: a blank line ",
                         "could be a missing value, which would shift those below; fill it in or remove it");
        }
        for (std::size_t k = 0; k < sources.size(); ++k) {
            components[k].resize((rows + 1) * size);
            if (!intake.read(k, &components[k][rows * size]))
                table.reject(sources[k], "is empty or missing; fill it in");
        }
        if (const auto doubt = intake.endRow()) detail::fail("--table " + column.name, *doubt, "; remove or rename it");
    }
    if (rows == 0) detail::fail("reading " + path, "the table ", column.name, " has no rows");

    const auto values = detail::Block::unset(rows * size * sources.size());
    std::byte* to = values.data();
    for (const std::vector<std::byte>& component : components) to = std::ranges::copy(component, to).out;
    return values;
}

}  // namespace eagle::command
