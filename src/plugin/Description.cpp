// Names for a description's parts, and the rules that every description keeps.
#include <eagle/core/Error.h>
#include <eagle/core/detail/Narrow.h>
#include <eagle/plugin/detail/Manifest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "Names.h"

namespace eagle::plugin {

std::string_view name(Kind kind) { return detail::kindNames.at(static_cast<std::size_t>(kind)); }
std::string_view name(Role role) { return detail::roleNames.at(static_cast<std::size_t>(role)); }
std::string_view name(Generator generator) { return detail::generatorNames.at(static_cast<std::size_t>(generator)); }

std::vector<std::string> Field::headings() const {
    if (components == 0) return {name};
    std::vector<std::string> names;
    names.reserve(components);
    for (int k = 0; k < components; ++k) names.push_back(name + std::to_string(k));
    return names;
}

namespace detail {
namespace {

/// A name has to work in a table's header, and before the = of a command's option.
void checkName(const std::string& name, const std::string& origin, bool mayBeHidden) {
    constexpr std::size_t longest = 128;
    const auto unfit = [](unsigned char c) { return c < ' ' || c == 0x7F || c == '='; };
    if (name.empty() || name.size() > longest || (name.front() == ' ' && !mayBeHidden) || name.back() == ' ' ||
        std::ranges::any_of(name, unfit)) {
        fail(origin, inQuotes(name), " cannot name a column. A name has 1 to ", longest,
             " bytes, no = or control character, and no space at either end");
    }
}

void checkColumn(const Column& column, const std::string& origin, bool stored) {
    checkName(column.name, origin, !stored);
    const auto require = [&](bool holds, const auto&... otherwise) {
        if (!holds) fail(origin, name(column.role), ' ', inQuotes(column.name), otherwise...);
    };
    require(column.components >= 0 && column.components <= mostComponentsOf(column), " has ", column.components,
            " components; the limit is ", mostComponentsOf(column));
    require(!traitsOf(column).isIndexed || column.components > 0, " has no length");
    require(column.role != Role::Stack || (column.depth >= 1 && column.depth <= INT32_MAX), " has a depth of ",
            column.depth, "; it must be from 1 to ", INT32_MAX);
    std::size_t parts = 0;
    for (const Field& field : column.fields) {
        checkName(field.name, origin, false);
        require(eagle::detail::sizeOf(field.type) <= eagle::detail::sizeOf(column.type),
                " has a field that is wider than its type");
        parts += widthOf(field);
    }
    require(parts == 0 || parts == widthOf(column), " has fields that do not add up to its components");
    require(column.defaultValue.empty() ||
                (traitsOf(column).takes == Takes::Value && column.defaultValue.size() == widthOf(column)),
            " cannot have a default of ", column.defaultValue.size(), " numbers");
    for (const long double value : column.defaultValue) {
        std::uint64_t narrowed = 0;
        require(eagle::detail::narrow(value, column.type, &narrowed), " has a default of ", value, ", which is no ",
                name(column.type));
    }
    if (!traitsOf(column).hasSettings) return;
    require(column.bins > 0, " has no bins");
    require(column.tally.resolution > 0 && std::isfinite(column.tally.resolution) && column.tally.batches > 0,
            " needs a positive resolution and number of batches");
}

}  // namespace

const Column& stateOf(const Description& description) {
    return *std::ranges::find(description.columns, Role::State, &Column::role);
}

void checkDescription(const Description& description, const std::string& origin, bool stored) {
    const std::vector<Column>& columns = description.columns;
    if (columns.size() > maxColumns) fail(origin, "there are ", columns.size(), " columns; the limit is ", maxColumns);
    std::set<std::string> names;
    for (const Column& column : columns) {
        checkColumn(column, origin, stored);
        if (!names.insert(column.name).second) fail(origin, "two columns are named ", inQuotes(column.name));
    }
    if (std::ranges::none_of(columns, [](const Column& column) { return traitsOf(column).perSample; }))
        fail(origin, "there is no state, input, output, row, random or records column");
    if (description.kind != Kind::Ode) return;
    if (std::ranges::count(columns, Role::State, &Column::role) != 1 ||
        stateOf(description).type < NumberType::Float32) {
        fail(origin, "an ODE has one state column, of float32 or float64");
    }
}

void checkHeadings(const Description& description, const std::string& origin) {
    for (const Column& vector : description.columns) {
        for (const Column& other : description.columns) {
            if (vector.components == 0 || &other == &vector || !other.name.starts_with(vector.name)) continue;
            const std::vector<std::string> headings = vector.headings();
            if (std::ranges::count(headings, other.components == 0 ? other.name : other.name + '0') == 0) continue;
            fail(origin, "in a table, a component of ", inQuotes(vector.name), " would have the same name as ",
                 other.components == 0 ? "" : "one of ", inQuotes(other.name));
        }
    }
}

}  // namespace detail
}  // namespace eagle::plugin
