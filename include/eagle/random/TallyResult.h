// A tally's settings, and what it has gathered.
#pragma once

#include <cstdint>
#include <vector>

namespace eagle {

struct TallyOptions {
    double resolution = 1e-9;  ///< each deposit is rounded to a multiple of this, and may be up to 2^62 times as large
    int batches = 32;          ///< sample i belongs to batch i % batches
};

struct TallyResult {
    // For each bin.
    std::vector<double> total;
    std::vector<double> standardError;           ///< of the total; NaN if there is only one batch
    std::vector<std::uint64_t> belowResolution;  ///< how many deposits were not zero, but too small to add

    // How many deposits were refused.
    std::uint64_t outOfRange = 0;  ///< for a bin that does not exist
    std::uint64_t nonFinite = 0;   ///< NaN or infinite
    std::uint64_t overflowed = 0;  ///< too large for the resolution

    bool operator==(const TallyResult&) const = default;
};

}  // namespace eagle
