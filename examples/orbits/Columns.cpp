#include "Columns.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace orbits {
namespace {

Column findOne(const TableReader& table, const std::string& name) {
    const std::vector<std::string>& header = table.header();
    const bool hasExact = std::ranges::find(header, name) != header.end();
    Column found;
    for (std::size_t k = 0; k < header.size(); ++k) {
        if ((hasExact ? header[k] : plainName(header[k])) != name) continue;
        if (found) {
            throw eagle::Error("reading the catalogue", "columns " + std::to_string(*found + 1) + " and " +
                                                            std::to_string(k + 1) + " could both be \"" + name +
                                                            "\"; rename one");
        }
        found = k;
    }
    return found;
}

}  // namespace

std::string plainName(std::string_view heading) {
    constexpr std::string_view gaps = " _.()[]#";
    std::string name;
    for (std::size_t start = 0; (start = heading.find_first_not_of(gaps)) != std::string_view::npos;) {
        const std::string_view word = heading.substr(start, heading.find_first_of(gaps, start) - start);
        const bool keepsCase = word == "Q" || word == "M";
        if (!name.empty()) name += '_';
        for (const unsigned char c : word) name += static_cast<char>(keepsCase ? c : std::tolower(c));
        heading.remove_prefix(start + word.size());
    }
    return name;
}

Column findColumn(const TableReader& table, const std::vector<std::string>& names, const std::string& unit) {
    for (std::string name : names) {
        if (const Column found = findOne(table, name)) return found;
        if (const Column found = findOne(table, name.append("_").append(unit))) return found;
    }
    return std::nullopt;
}

bool isGiven(const TableReader& table, std::size_t column) {
    const std::string_view cell = table.text(column);
    return !cell.empty() && cell != "NA" && cell != "NaN" && cell != "nan";
}

double finiteNumber(const TableReader& table, std::size_t column) {
    const double value = table.number(column);
    if (!std::isfinite(value)) table.reject(column, "is not finite");
    return value;
}

}  // namespace orbits
