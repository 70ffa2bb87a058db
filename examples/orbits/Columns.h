// Finds a catalogue's columns under the headings that its makers give them, and reads their cells.
#pragma once

#include <eagle/io/TableReader.h>

#include <optional>
#include <string>
#include <vector>

namespace orbits {

using eagle::io::TableReader;

/// Empty where the catalogue has no such column.
using Column = std::optional<std::size_t>;

/// A heading in lower case, with underscores between its words: "Epoch (MJD)" and "epoch.mjd" give "epoch_mjd".
/// The words q and M keep their case, since Q is the aphelion and m a magnitude or a mass.
std::string plainName(std::string_view heading);

/// The column whose plain name comes first among these, alone or followed by the unit. Throws if two match equally
/// well.
Column findColumn(const TableReader& table, const std::vector<std::string>& names, const std::string& unit);

/// Whether the row has a value in this column: a cell that is not empty, NA or NaN.
bool isGiven(const TableReader& table, std::size_t column);

double finiteNumber(const TableReader& table, std::size_t column);

}  // namespace orbits
