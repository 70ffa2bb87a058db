// Runs a plugin on the chunks that fall to a rank, so that no result depends on where a chunk ends.
#pragma once

#include <eagle/ensemble/detail/TallySum.h>
#include <eagle/plugin/detail/Untyped.h>

#include "Columns.h"
#include "Job.h"

namespace eagle::command {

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

    /// The chunk has the blocks of a Task.
    void run(detail::Shipment& chunk, const Progress& progress) const {
        plugin::Bindings bindings = shared_;
        std::vector<detail::Buffer> written;
        std::size_t block = Task::firstLane;
        std::uint64_t stream = 0;
        for (const Column& column : job_.description.columns) {
            if (column.role == Role::Random) bindings.emplace_back(column.name, streamsOf(chunk, stream++));
            if (!isPerSample(column)) continue;
            const detail::Buffer buffer = chunk.allocate(bytesOf(column), isRead(column) && job_.starts);
            bindings.emplace_back(column.name, plugin::detail::Values{buffer, column.type, column.components, true,
                                                                      false, chunk.hasBlock(block)});
            const std::size_t size = detail::sizeOf(column.type);
            std::size_t offset = 0;
            for (const std::string& heading : column.headings()) {
                const detail::Buffer lane =
                    buffer.slice(std::exchange(offset, offset + buffer.length * size), buffer.length, size);
                if (job_.writes(column)) written.push_back(lane);
                if (chunk.hasBlock(block)) chunk.load(block, lane);
                if (const auto value = job_.settings.find(heading)) fillWith(lane, bitsOf(*value, column.type));
                ++block;
            }
        }

        if (job_.starts) plugin.start(chunk.target(), bindings, streamsOf(chunk, startStream));
        std::ranges::copy(advance(chunk, bindings, progress), std::back_inserter(written));
        store(chunk, written);
    }

    /// That which a chunk's result has for a row that did not run.
    Status statusOfIdle() const { return job_.description.kind == plugin::Kind::Once ? Status::Done : Status::Running; }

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

    Random streamsOf(detail::Shipment& chunk, std::uint64_t stream) const {
        const Random random(device, chunk.samples().count, job_.seed, stream, chunk.samples().first);
        if (chunk.hasBlock(Task::draws))
            chunk.load(Task::draws, random.as<double>().counters.slice(0, random.size(), sizeof(std::uint64_t)));
        return random;
    }

    plugin::Part partOf(detail::Shipment& chunk) const {
        if (!chunk.hasBlock(Task::listed)) return {};
        constexpr std::size_t size = sizeof(std::uint32_t);
        const auto listed = detail::Buffer::allocate("run", device, chunk.samples().count + 1, size, false);
        chunk.load(Task::listed, listed);
        return {.only = detail::Only{listed.slice(size, chunk.samples().count, size), listed.slice(0, 1, size)}};
    }

    /// Returns the results that follow the plugin's own outputs.
    std::vector<detail::Buffer> advance(detail::Shipment& chunk, const plugin::Bindings& bindings,
                                        const Progress& progress) const {
        const plugin::Part part = partOf(chunk);
        const Description& description = job_.description;
        const auto buffer = [](const auto& array) { return detail::Handles::buffer(array); };
        if (description.kind == plugin::Kind::Once) {
            plugin::detail::Untyped::run(plugin, chunk.target(), bindings, {.progress = progress}, part);
            std::vector results{chunk.allocate(sizeof(std::uint32_t)), chunk.allocate(sizeof(Status))};
            fillWith(results[0], 1);
            fillWith(results[1], static_cast<Bits>(Status::Done));
            return results;
        }
        if (description.kind == plugin::Kind::UntilDone) {
            const Outcome outcome = plugin.run(chunk.target(), bindings, {job_.options.maxSteps, progress}, part);
            return {buffer(outcome.steps), buffer(outcome.status)};
        }

        ode::Options span = job_.options;
        span.progress = progress;
        if (chunk.hasBlock(Task::from)) span.from = times(chunk, Task::from);
        if (chunk.hasBlock(Task::to)) span.to = times(chunk, Task::to);
        const auto solution = plugin::detail::Untyped::solve(plugin, chunk.target(), span, bindings, part);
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
            statistics[k]->reduce(chunk, job_.statisticsBlock(k), written[k], written.back(), job_.goal);
        for (std::size_t k = 0; k < written.size() && job_.request.output; ++k)
            chunk.store(job_.laneBlock(k), written[k]);
    }

    const Job& job_;
    plugin::Bindings shared_;  // parameters, tables and tallies
};

}  // namespace eagle::command
