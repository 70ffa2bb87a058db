// A tally's settings.
#pragma once

namespace eagle {

/// How a Tally rounds its deposits, and groups its samples for the standard error.
struct TallyOptions {
    double resolution = 1e-9;  ///< each deposit is rounded to a multiple of this, and may be up to 2^62 times as large
    int batches = 32;          ///< sample i belongs to batch i % batches
};

}  // namespace eagle
