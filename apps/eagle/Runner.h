// Runs a plugin on one chunk after another, so that no result depends on where a chunk ends.
#pragma once

#include <eagle/plugin/Plugin.h>

#include "Chunk.h"

namespace eagle::command {

class Runner {
public:
    plugin::Plugin plugin;
    Device device;
    const Layout& layout;
    plugin::Bindings shared;  ///< parameters, tables and tallies
    ode::Options options;     ///< maxSteps serves every kind of plugin
    std::uint64_t seed;
    bool starts;  ///< whether the starting body makes the samples

    void run(const Chunk& chunk, const Progress& progress) const {
        const std::vector<Column>& columns = plugin.description().columns;
        const plugin::Part part{chunk.firstSample()};
        plugin::Bindings bindings = shared;
        std::vector<std::pair<detail::Buffer, std::size_t>> written;  // with the first lane of each
        std::uint64_t stream = 0;
        for (std::size_t k = 0; k < columns.size(); ++k) {
            const Column& column = columns[k];
            if (column.role == Role::Random) {
                bindings.emplace_back(column.name, Random(device, chunk.rows(), seed, stream++, part.firstSample));
            } else if (isRead(column) || column.role == Role::Output) {
                const bool isGiven = isRead(column) && !starts;
                const detail::Buffer buffer = allocate(chunk, layout.firstLane[k], column.components, !isGiven);
                if (isGiven) upload(buffer, chunk, layout.firstLane[k]);
                if (!isGiven || column.role == Role::State) written.emplace_back(buffer, layout.firstLane[k]);
                bindings.emplace_back(column.name,
                                      plugin::detail::Values{buffer, column.type, column.components, true});
            }
        }

        if (starts)
            plugin.start(device, bindings, Random(device, chunk.rows(), seed, startStream, part.firstSample), part);
        std::size_t lane = layout.firstResult;
        for (const detail::Buffer& result : advance(chunk, bindings, progress)) written.emplace_back(result, lane++);
        for (const auto& [buffer, first] : written) download(buffer, chunk, first);
        device.synchronize();
    }

private:
    static constexpr const char* operation = "eagle run";
    static constexpr std::uint64_t startStream = std::uint64_t{1} << 32;

    /// Returns the results that follow the plugin's own outputs.
    std::vector<detail::Buffer> advance(const Chunk& chunk, plugin::Bindings bindings, const Progress& progress) const {
        const Description& description = plugin.description();
        const plugin::Part part{chunk.firstSample()};
        const auto buffer = [](const auto& array) { return detail::Handles::buffer(array); };
        if (description.kind == plugin::Kind::Once) {
            plugin.run(device, bindings, {}, part);
            std::fill_n(reinterpret_cast<std::uint32_t*>(chunk.lane(layout.firstResult)), chunk.rows(), 1);
            std::fill_n(chunk.lane(layout.statusLane), chunk.rows(), static_cast<std::byte>(Status::Done));
            return {};
        }
        if (description.kind == plugin::Kind::UntilDone) {
            const Outcome outcome = plugin.run(device, bindings, {options.maxSteps, progress}, part);
            return {buffer(outcome.steps), buffer(outcome.status)};
        }

        ode::Options span = options;
        span.progress = progress;
        if (layout.from) span.from = times(chunk, *layout.from);
        if (layout.to) span.to = times(chunk, *layout.to);
        const std::string& name = std::ranges::find(description.columns, Role::State, &Column::role)->name;
        const auto state = std::ranges::find(bindings, name, &plugin::Binding::name);
        const auto y = std::get<plugin::detail::Values>(state->value);
        bindings.erase(state);
        const plugin::detail::AnySolution solution = plugin.solve(device, span, y, bindings, part);
        return {solution.time, buffer(solution.accepted), buffer(solution.rejected), buffer(solution.outcome.steps),
                buffer(solution.outcome.status)};
    }

    Array<double> times(const Chunk& chunk, std::size_t lane) const {
        return {device, std::span(reinterpret_cast<const double*>(chunk.lane(lane)), chunk.rows())};
    }

    detail::Buffer allocate(const Chunk& chunk, std::size_t lane, int components, bool zeroed) const {
        const std::size_t bytes = detail::sizeOf(layout.lanes[lane].type) * std::max(components, 1);
        return detail::Buffer::allocate(operation, device, chunk.rows(), bytes, zeroed);
    }

    /// Calls `copy(onDevice, inChunk, bytes)` for each of a buffer's components, which are the lanes from `lane` on.
    void eachLane(const detail::Buffer& buffer, const Chunk& chunk, std::size_t lane, const auto& copy) const {
        const std::size_t bytes = chunk.rows() * detail::sizeOf(layout.lanes[lane].type);
        for (std::size_t offset = 0; offset < buffer.bytes; offset += bytes) {
            copy(static_cast<std::byte*>(buffer.memory.get()) + offset, chunk.lane(lane++), bytes);
        }
    }

    void upload(const detail::Buffer& buffer, const Chunk& chunk, std::size_t lane) const {
        eachLane(buffer, chunk, lane, [&](void* to, const void* from, std::size_t bytes) {
            detail::backendOf(device).upload(operation, to, from, bytes);
        });
    }

    void download(const detail::Buffer& buffer, const Chunk& chunk, std::size_t lane) const {
        eachLane(buffer, chunk, lane, [&](const void* from, void* to, std::size_t bytes) {
            detail::backendOf(device).download(operation, to, from, bytes);
        });
    }
};

}  // namespace eagle::command
