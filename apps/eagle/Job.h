// What every rank knows of a run from the command line and the plugin alone.
#pragma once

#include <eagle/ensemble/detail/Identity.h>
#include <eagle/plugin/detail/Manifest.h>

#include "Fingerprint.h"
#include "Layout.h"
#include "Paths.h"
#include "Statuses.h"

namespace eagle::command {

/// The blocks of a chunk on its way to a Runner. Any may be empty.
struct Task {
    static constexpr std::size_t from = 0, to = 1;  ///< an ODE's times
    static constexpr std::size_t listed = 2;        ///< unless all rows run: how many do, then which, then padding
    static constexpr std::size_t draws = 3;         ///< for rows that go on, where their random streams start
    static constexpr std::size_t firstLane = 4;     ///< then one for each of the plugin's own lanes
};

class Job {
public:
    Job(const RunRequest& asked, const plugin::detail::Manifest& manifest)
        : request(asked),
          description(manifest.description),
          settings(description, request.sets),
          tables(filesFor(description, Role::Table, request.tables)),
          tallies(filesFor(description, Role::Tally, request.tallies)),
          samples(countIn("--samples", request.samples, 0, INT64_MAX)),
          chunk(countIn("--chunk", request.chunk, 1, INT32_MAX)),
          seed(countIn("--seed", request.seed).value_or(0)),
          options(settings.odeOptions()),
          goal{request.maxSteps.has_value()},
          starts(samples && description.hasStart) {
        options.maxSteps = countIn("--max-steps", request.maxSteps, 1, UINT32_MAX).value_or(MaxSteps::byDefault);
        if (description.kind == plugin::Kind::Ode) checkOdeOptions(description, settings);
        for (const Column& column : description.columns) {
            if (column.role == Role::Parameter) settings.valueOf(column);  // to complain before waiting for a pipe
            if (!writes(column)) continue;
            for (const std::string& heading : column.headings()) written.push_back({heading, column.type});
        }
        std::ranges::copy(resultsOf(description), std::back_inserter(written));
        identify(manifest);
    }

    bool writes(const Column& column) const {
        return column.role == Role::State || column.role == Role::Output || (starts && column.role == Role::Input);
    }

    // A finished chunk has a block with its StatusCounts, and then these.
    std::size_t tallyBlock(std::size_t k) const { return 1 + k; }
    std::size_t statisticsBlock(std::size_t k) const { return tallyBlock(request.checkpoint ? tallies.size() : 0) + k; }
    std::size_t laneBlock(std::size_t k) const { return statisticsBlock(summarised()) + k; }

    /// How many of the written lanes have statistics.
    std::size_t summarised() const { return samples ? written.size() - 1 : 0; }

    const RunRequest& request;
    Description description;
    Settings settings;
    NamedFiles tables;
    NamedFiles tallies;
    std::optional<std::uint64_t> samples;
    std::optional<std::uint64_t> chunk;
    std::uint64_t seed;
    ode::Options options;  ///< maxSteps serves every kind of plugin
    Goal goal;
    bool starts;                ///< whether the starting body makes the samples
    std::vector<Lane> written;  ///< by the run; the last is the status
    detail::Identity identity;

private:
    void identify(const plugin::detail::Manifest& manifest) {
        identity.set("the plugin", "a manifest of ", fingerprint(toJson(manifest)));  // it has each file's checksum
        if (samples) identity.set("--samples", *samples);
        identity.set("--seed", seed);
        identity.set("--max-steps", options.maxSteps);
        for (const auto& [name, value] : settings.spellings()) identity.set("--set " + name, value);
        if (request.output) identity.set("--output", "given");
        for (const auto& [name, path] : tallies) identity.set("--tally " + name, "given");
    }
};

}  // namespace eagle::command
