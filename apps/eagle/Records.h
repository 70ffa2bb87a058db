// A plugin's records and an ODE's logs, on their way from a chunk to their tables.
#pragma once

#include <eagle/ensemble/detail/DeviceChunk.h>
#include <eagle/io/TableWriter.h>
#include <eagle/ode/Solution.h>
#include <eagle/plugin/Binding.h>

#include "Setup.h"

namespace eagle::command {

/// Finds the room for each chunk's records, by what the chunks before it needed.
class RecordRoom {
public:
    /// Adds bindings for the records columns. Those that are not kept get no room.
    void bind(const Setup& setup, const detail::DeviceChunk& chunk, plugin::Bindings& bindings);

    /// Waits for the chunk. If it returns false, the chunk must be bound and run again, which will then be enough.
    bool wasEnough();

    /// Those of the latest chunk, in the plugin's order.
    ode::detail::LogStores stores;

private:
    std::vector<double> rowsEach_;  // for each store, what a sample needed on average; negative if it is not kept
};

/// Gives the chunk a block with the offsets of each store that is kept, and one for each of its variables. `stores`
/// has one for each of recordsOf().
void appendRecords(const Setup& setup, const ode::detail::LogStores& stores, detail::DeviceChunk& chunk);

/// The table of one --records.
class RecordFile {
public:
    RecordFile(const Column& column, const std::string& path);

    /// Writes a chunk's rows, and returns the blocks that follow its own.
    std::span<const detail::Block> write(detail::SampleRange samples, std::span<const detail::Block> blocks);

    std::vector<io::Field> fields;  ///< the first is the sample's index
    io::TableWriter table;
};

}  // namespace eagle::command
