// Where a sample's random bits come from.
#pragma once

#include <eagle/core/Config.h>

namespace eagle {

/// That of a Random, a XoshiroRandom or a Sobol. Plugins store these numbers.
enum class Generator : stl::uint8_t {
    Philox,   ///< Philox4x32-10
    Xoshiro,  ///< xoshiro256++
    Sobol,    ///< Sobol's points, scrambled
};

}  // namespace eagle
