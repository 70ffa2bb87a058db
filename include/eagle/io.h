// Tables in files. Link the target eagle::io.
#pragma once

#include <eagle/io/CsvReader.h>
#include <eagle/io/CsvWriter.h>
