// The operators of reductions and scans. Each says what it gives for no samples.
#pragma once

#include <eagle/core/Config.h>

namespace eagle {

/// The total. Floats add up in their own type, signed integers in `std::int64_t`, and unsigned ones and flags in
/// `std::uint64_t`, which wrap beyond 64 bits. No samples give 0.
struct Sum {};

/// The least sample, and the first of equals such as 0 and -0. It is NaN if any sample is. No samples give infinity, or
/// an integer's greatest value.
struct Min {};

/// The greatest sample, and the first of equals. It is NaN if any sample is. No samples give minus infinity, or an
/// integer's lowest value.
struct Max {};

/// A value, and the sample that has it.
template <class T> struct Located {
    /// The index when there were no samples.
    static constexpr stl::uint64_t none = ~stl::uint64_t{0};

    T value;              ///< The least or greatest value.
    stl::uint64_t index;  ///< The lowest index in the array that has it.
};

/// Min, and the lowest index that has it, as a Located. No samples give the index Located::none. If there is a NaN, it
/// finds the first.
struct ArgMin {};

/// Max, and the lowest index that has it, as for ArgMin.
struct ArgMax {};

/// Whether no sample is zero. No samples give true. NaN is not zero.
struct All {};

/// Whether some sample is not zero. No samples give false. NaN is not zero.
struct Any {};

/// The average, in double. A NaN, or no samples, gives NaN.
struct Mean {};

/// The squared distances from the mean, divided by the count less `ddof`, in double. NaN unless that is positive. It
/// merges means and squared distances pairwise, so a large mean does not cancel it. Any NaN sample gives NaN.
struct Variance {
    unsigned ddof = 0;  ///< 0 gives the variance of the samples themselves, and 1 the unbiased estimate.
};

}  // namespace eagle
