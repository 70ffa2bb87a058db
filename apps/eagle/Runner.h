// Runs a plugin on the chunks that fall to a rank, so that no result depends on where a chunk ends.
#pragma once

#include <eagle/ensemble/detail/Workload.h>
#include <eagle/plugin/Plugin.h>

#include "Records.h"

namespace eagle::command {

/// The solver's own checks of the span, step and tolerances, but as a fault of the command line, and before any work.
void checkOdeOptions(const Setup& setup);

/// Binds the parameters, tables, stacks and tallies. `lookups` has a block for each table. The tallies that are kept go
/// to the workload, in the plugin's order.
plugin::Bindings sharedBindings(const Setup& setup, const detail::Blocks& lookups, detail::Workload& workload);

/// Adds the chunk's own bindings to those. It has the blocks of InputBlock, and gets those that Setup::summarised
/// lists.
void runChunk(const Setup& setup, const plugin::Plugin& plugin, plugin::Bindings shared, RecordRoom& room,
              detail::DeviceChunk& chunk, const Progress& progress);

/// How many samples a chunk should have at most, to fit the device.
std::uint64_t samplesFitting(const Setup& setup, const Device& device, int ranksOnNode);

}  // namespace eagle::command
