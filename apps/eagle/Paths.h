// The files of a run: their formats, and that none would overwrite another.
//
// An output with the input's path, - included, has the input's format. A name such as .xlsx, .tsv or .gz is refused
// without --format.
#pragma once

#include <eagle/io/TableReader.h>

#include "Setup.h"

namespace eagle::command {

/// Refuses paths that clash, and names that promise another format.
void checkPaths(const Setup& setup);

/// Whether a table goes to standard output.
bool printsTable(const Setup& setup);

io::ReadOptions inputOptionsOf(const RunRequest& request);
io::Format formatFor(const RunRequest& request, const std::string& path, const io::TableReader* input);

}  // namespace eagle::command
