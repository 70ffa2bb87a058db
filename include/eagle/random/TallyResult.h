// What a tally has gathered.
#pragma once

#include <cstdint>
#include <vector>

namespace eagle {

/// What Tally::download gives. The vectors have an entry for each bin.
struct TallyResult {
    std::vector<double> total;                   ///< the sum of the deposits
    std::vector<double> standardError;           ///< of the total; NaN if there is only one batch
    std::vector<std::uint64_t> belowResolution;  ///< how many deposits were not zero, but too small to add
    std::vector<double> roundingError;  ///< what the rounding of deposits below 65,536 resolutions added to the total

    // How many deposits were refused.
    std::uint64_t outOfRange = 0;  ///< for a bin that does not exist
    std::uint64_t nonFinite = 0;   ///< NaN or infinite
    std::uint64_t overflowed = 0;  ///< too large for the resolution

    /// Compares every member.
    bool operator==(const TallyResult&) const = default;
};

}  // namespace eagle
