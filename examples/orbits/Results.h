// What a run leaves behind: a table with a line for each object, and a summary.
#pragma once

#include <eagle/io.h>

#include <ostream>
#include <string>
#include <vector>

#include "Catalogue.h"

namespace orbits {

eagle::io::TableWriter openResults(const std::string& path);

void writeResults(eagle::io::TableWriter& table, const std::vector<Object>& objects);

void printSummary(std::ostream& out, const std::vector<Object>& objects, double seconds);

}  // namespace orbits
