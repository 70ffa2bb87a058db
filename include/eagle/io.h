// Tables in files. Link the target eagle::io.
#pragma once

#include <eagle/io/TableReader.h>
#include <eagle/io/TableWriter.h>

namespace eagle::io {

// For code that means CSV alone.
using CsvReader = TableReader;
using CsvWriter = TableWriter;

}  // namespace eagle::io
