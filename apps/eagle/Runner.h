// Runs a plugin on the chunks that fall to a rank, so that no result depends on where a chunk ends.
#pragma once

#include <eagle/ensemble/detail/TallySum.h>
#include <eagle/plugin/detail/Untyped.h>

#include "Columns.h"
#include "Job.h"

namespace eagle::command {

/// A task has a block for each lane that the input gives the plugin, and then one each for an ODE's `from` and `to`,
/// which may be empty.
class Runner {
public:
    /// `lookups` has a block for each of the plugin's tables.
    Runner(const Job& job, const plugin::Plugin& loaded, const Device& where, const detail::Blocks& lookups)
        : plugin(loaded), device(where), job_(job) {
        auto lookup = lookups.begin();
        for (const Column& column : job.description.columns) {
            if (column.role == Role::Parameter) shared_.emplace_back(column.name, job.settings.valueOf(column));
            if (plugin::detail::isLookup(column)) shared_.emplace_back(column.name, uploaded(column, *lookup++));
            if (column.role == Role::Tally) shared_.emplace_back(column.name, newTally(column));
        }
        for (std::size_t k = 0; k < job.summarised(); ++k) statistics.push_back(Statistics::of(job.written[k].type));
    }

    plugin::Plugin plugin;
    Device device;
    std::deque<detail::TallySum> tallies;  ///< those that are kept, in the plugin's order
    std::vector<std::unique_ptr<Statistics>> statistics;

    /// The device's memory for one sample.
    std::size_t sampleBytes() const {
        constexpr std::size_t stream = 16;
        std::size_t bytes = stream + 32;  // the starting body's, and the results
        for (const Column& column : job_.description.columns) {
            if (column.role == Role::Random) bytes += stream;
            if (isPerSample(column)) bytes += bytesOf(column);
        }
        return bytes;
    }

    void run(detail::Shipment& chunk, const Progress& progress) const {
        plugin::Bindings bindings = shared_;
        std::vector<detail::Buffer> written;
        std::size_t block = 0;
        std::uint64_t stream = 0;
        for (const Column& column : job_.description.columns) {
            if (column.role == Role::Random) bindings.emplace_back(column.name, streamsOf(chunk, stream++));
            if (!isPerSample(column)) continue;
            const detail::Buffer buffer = chunk.allocate(bytesOf(column), isRead(column) && job_.starts);
            bindings.emplace_back(column.name, plugin::detail::Values{buffer, column.type, column.components, true});
            const std::size_t size = detail::sizeOf(column.type);
            std::size_t offset = 0;
            for (const std::string& heading : column.headings()) {
                const detail::Buffer lane =
                    buffer.slice(std::exchange(offset, offset + buffer.length * size), buffer.length, size);
                if (job_.writes(column)) written.push_back(lane);
                if (!isRead(column) || job_.starts) continue;
                const std::optional<long double> value = job_.settings.find(heading);
                value ? fillWith(lane, bitsOf(*value, column.type)) : chunk.load(block++, lane);
            }
        }

        if (job_.starts) plugin.start(chunk.target(), bindings, streamsOf(chunk, startStream));
        std::ranges::copy(advance(chunk, block, bindings, progress), std::back_inserter(written));
        store(chunk, written);
    }

private:
    static constexpr std::uint64_t startStream = std::uint64_t{1} << 32;

    static bool isPerSample(const Column& column) { return isRead(column) || column.role == Role::Output; }
    static std::size_t bytesOf(const Column& column) {
        return detail::sizeOf(column.type) * plugin::detail::widthOf(column);
    }

    plugin::detail::Values uploaded(const Column& column, const detail::Block& values) const {
        const auto buffer =
            detail::Buffer::allocate("--table", device, values.size / bytesOf(column), bytesOf(column), false);
        detail::backendOf(device).upload("--table", buffer.memory.get(), values.data(), values.size);
        return {buffer, column.type, column.components, false};
    }

    Tally newTally(const Column& column) {
        if (!job_.tallies.contains(column.name)) return {device, column.bins, column.tally};
        return tallies.emplace_back(device, column.bins, column.tally).tally;
    }

    Random streamsOf(const detail::Shipment& chunk, std::uint64_t stream) const {
        return {device, chunk.samples().count, job_.seed, stream, chunk.samples().first};
    }

    /// Returns the results that follow the plugin's own outputs.
    std::vector<detail::Buffer> advance(detail::Shipment& chunk, std::size_t fromBlock,
                                        const plugin::Bindings& bindings, const Progress& progress) const {
        const Description& description = job_.description;
        const auto buffer = [](const auto& array) { return detail::Handles::buffer(array); };
        if (description.kind == plugin::Kind::Once) {
            plugin::detail::Untyped::run(plugin, chunk.target(), bindings, {.progress = progress});
            std::vector results{chunk.allocate(sizeof(std::uint32_t)), chunk.allocate(sizeof(Status))};
            fillWith(results[0], 1);
            fillWith(results[1], static_cast<Bits>(Status::Done));
            return results;
        }
        if (description.kind == plugin::Kind::UntilDone) {
            const Outcome outcome = plugin.run(chunk.target(), bindings, {job_.options.maxSteps, progress});
            return {buffer(outcome.steps), buffer(outcome.status)};
        }

        ode::Options span = job_.options;
        span.progress = progress;
        if (chunk.hasBlock(fromBlock)) span.from = times(chunk, fromBlock);
        if (chunk.hasBlock(fromBlock + 1)) span.to = times(chunk, fromBlock + 1);
        const auto solution = plugin::detail::Untyped::solve(plugin, chunk.target(), span, bindings);
        return {solution.time, buffer(solution.accepted), buffer(solution.rejected), buffer(solution.outcome.steps),
                buffer(solution.outcome.status)};
    }

    static Array<double> times(detail::Shipment& chunk, std::size_t block) {
        const detail::Buffer column = chunk.allocate(sizeof(double));
        chunk.load(block, column);
        return detail::Handles::wrap<Array<double>>(column);
    }

    /// Without a checkpoint, a tally stays on its rank until the end.
    void store(detail::Shipment& chunk, const std::vector<detail::Buffer>& written) const {
        chunk.store(0, countStatuses(written.back()));
        for (std::size_t k = 0; k < tallies.size() && job_.request.checkpoint; ++k)
            tallies[k].moveInto(chunk, job_.tallyBlock(k));
        for (std::size_t k = 0; k < statistics.size(); ++k)
            statistics[k]->reduce(chunk, job_.statisticsBlock(k), written[k]);
        for (std::size_t k = 0; k < written.size() && job_.request.output; ++k)
            chunk.store(job_.laneBlock(k), written[k]);
    }

    const Job& job_;
    plugin::Bindings shared_;  // parameters, tables and tallies
};

}  // namespace eagle::command
