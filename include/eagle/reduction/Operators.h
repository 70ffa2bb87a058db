// The operators of reductions and scans. Each says what it gives for no samples.
#pragma once

#include <eagle/core/Config.h>

namespace eagle {

/// Integers and flags add up in 64 bits, and floats in their own type. No samples give 0.
struct Sum {};

/// NaN if any sample is. No samples give infinity, or an integer's greatest value.
struct Min {};

/// NaN if any sample is. No samples give minus infinity, or an integer's lowest value.
struct Max {};

/// A value, and the sample that has it.
template <class T> struct Located {
    /// The index when there were no samples.
    static constexpr stl::uint64_t none = ~stl::uint64_t{0};

    T value;
    stl::uint64_t index;
};

/// Min, and the lowest index that has it, as a Located. No samples give the index Located::none.
struct ArgMin {};

/// The same for Max.
struct ArgMax {};

/// Whether no sample is zero. No samples give true.
struct All {};

/// Whether some sample is not zero. No samples give false.
struct Any {};

/// In double. No samples give NaN.
struct Mean {};

/// The squared distances from the mean, divided by the count less `ddof`, in double. NaN unless that is positive.
struct Variance {
    unsigned ddof = 0;
};

}  // namespace eagle
