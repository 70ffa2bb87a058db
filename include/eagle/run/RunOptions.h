// The limits of a run, and how each of its samples ended.
#pragma once

#include <eagle/data/Array.h>
#include <eagle/run/MaxSteps.h>
#include <eagle/run/Progress.h>

#include <optional>

namespace eagle {

struct RunOptions {
    MaxSteps maxSteps{};  ///< for each sample; from 1 to 4,294,967,295
    std::optional<Progress> progress = std::nullopt;
};

/// How each sample ended. One that the call did not cover is Running, after no steps.
struct Outcome {
    Array<Status> status;
    Array<std::uint32_t> steps;  ///< calls of the body, the last one included
};

}  // namespace eagle
