// Tables in files. Link the target eagle::io.
#pragma once

#include <eagle/io/TableReader.h>
#include <eagle/io/TableWriter.h>
#include <eagle/io/Totals.h>
