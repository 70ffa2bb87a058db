// The command line.
#pragma once

#include <eagle/io/TableReader.h>

namespace orbits {

struct Options {
    std::optional<std::string> catalogue;
    std::optional<std::string> output;
    std::optional<std::string> device;
    eagle::io::ReadOptions reading;
    double years = 10;
    double tolerance = 1e-12;
};

/// Ends the program after --help, with status 0, or after a mistake, with status 2.
Options parseOptions(int argc, char** argv);

}  // namespace orbits
