// The asteroids and comets to follow, read from a file or made up.
#pragma once

#include <eagle/io/TableReader.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "Elements.h"
#include "SolarSystem.h"

namespace orbits {

/// One row of a catalogue, and how far it has come.
struct Object {
    std::string name;
    bool valid = false;
    double epoch = j2000;
    State state{};
    std::string status = "invalid";
    double days = 0;
    std::uint32_t steps = 0;
};

/// Gives an object for every row of a catalogue from JPL or the Minor Planet Center, and logs why a row is invalid.
std::vector<Object> readCatalogue(const std::string& path, std::ostream& log,
                                  const eagle::io::ReadOptions& options = {});

/// Asteroids, with a comet in every fifty; the same ones on every call.
std::vector<Object> generatePopulation(std::size_t count);

}  // namespace orbits
