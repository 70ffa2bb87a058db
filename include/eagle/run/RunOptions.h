// The limits of a run, and how each of its samples ended.
#pragma once

#include <eagle/data/Array.h>
#include <eagle/run/MaxSteps.h>
#include <eagle/run/Progress.h>

#include <optional>

namespace eagle {

/// The options of runUntilDone.
struct RunOptions {
    /// The most steps of each sample, from 1 to 4,294,967,295.
    MaxSteps maxSteps{};
    /// Lets another thread watch the run and cancel it.
    std::optional<Progress> progress = std::nullopt;
};

/// How each sample ended. One that the call did not cover is Running, after no steps. Apart from any stacks, these 5
/// bytes a sample are the only memory that a run needs. Each replay of a recorded or captured run rewrites them.
struct Outcome {
    Array<Status> status;        ///< Why each sample ended.
    Array<std::uint32_t> steps;  ///< How often the body was called for each sample, the last call included.
};

}  // namespace eagle
