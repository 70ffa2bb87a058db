// Runs a plugin on the chunks that fall to a rank, so that no result depends on where a chunk ends.
#pragma once

#include <eagle/ensemble/detail/Worker.h>
#include <eagle/ensemble/detail/Workload.h>
#include <eagle/plugin/Plugin.h>

#include "Setup.h"

namespace eagle::command {

/// The solver's own checks of the span, step and tolerances, but as a fault of the command line, and before any work.
void checkOdeOptions(const Setup& setup);

/// `lookups` has a block for each of the plugin's tables. The tallies that are kept go to the workload, in the plugin's
/// order.
detail::Worker::Work runnerOf(const Setup& setup, const plugin::Plugin& plugin, const detail::Blocks& lookups,
                              detail::Workload& workload);

/// How many samples a chunk should have at most, to fit the device.
std::uint64_t samplesFitting(const Setup& setup, const Device& device, int ranksOnNode);

}  // namespace eagle::command
