// How a loop last ended.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/data/Scalar.h>

namespace eagle {

/// How a loop last ended.
struct LoopOutcome {
    Scalar<Status> status;        ///< Done if its condition became zero, or else StepLimit.
    Scalar<std::uint32_t> steps;  ///< The number of passes.
};

}  // namespace eagle
