// What a run prints when it has finished.
#pragma once

#include <numeric>

#include "Runner.h"

namespace eagle::command {

using Cells = std::vector<std::vector<std::string>>;

inline std::vector<std::string> statisticsHeader() {
    return {"column", "mean", "deviation", "least", "most", "non-finite"};
}

/// A line for each column, with every digit, so that two runs can be compared as text.
inline Cells statisticsOf(const Job& job, const Runner& runner, std::uint64_t finishedRows) {
    Cells cells;
    for (std::size_t k = 0; k < runner.statistics.size(); ++k) {
        const auto [count, mean, deviation, least, most] = runner.statistics[k]->finish();
        const auto shown = [any = count > 0](NumberType type, const void* value) {
            return any ? io::detail::decimal(type, value) : "nan";
        };
        const Lane& lane = job.written[k];
        cells.push_back({lane.heading, shown(NumberType::Float64, &mean), shown(NumberType::Float64, &deviation),
                         shown(lane.type, &least), shown(lane.type, &most), text(finishedRows - count)});
    }
    return cells;
}

inline void writeStatistics(io::TableWriter& file, const Cells& cells) {
    for (const std::vector<std::string>& line : cells) {
        file.text(line[0]);
        for (const std::string& figure : std::span(line).subspan(1)) file.copy(figure);
        file.endRow();
    }
}

/// The same for a terminal.
inline std::string aligned(Cells cells) {
    if (cells.empty()) return "";
    cells.insert(cells.begin(), statisticsHeader());
    std::vector<std::size_t> widths(cells[0].size());
    for (const std::vector<std::string>& line : cells) {
        for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], line[k].size());
    }
    std::string table;
    for (const std::vector<std::string>& line : cells) {
        table += line[0] + std::string(widths[0] - line[0].size(), ' ');
        for (std::size_t k = 1; k < line.size(); ++k)
            table += std::string(widths[k] + 2 - line[k].size(), ' ') + line[k];
        table += '\n';
    }
    return table;
}

struct Summary {
    std::uint64_t rows = 0;
    std::uint64_t unfinished = 0;
    std::uint64_t rowsLeftAlone = 0;
    std::uint64_t rowsContinued = 0;
    std::uint64_t rowsFromCheckpoint = 0;
    std::uint64_t rowsRunAgain = 0;  ///< though the checkpoint had their chunks
    StatusCounts counts{};
    Cells statistics;
    std::string dialect;  ///< the input's

    /// Takes a chunk's counts, and how many of its rows did not run.
    void add(const StatusCounts& chunk, Goal goal, std::uint64_t idle) {
        std::ranges::transform(counts, chunk, counts.begin(), std::plus());
        rows = std::reduce(chunk.begin(), chunk.end(), rows);
        unfinished += goal.missesIn(chunk);
        rowsLeftAlone += idle - chunk[static_cast<std::size_t>(invalid)];
    }

    std::string lines(const Job& job, const Runner& runner, int ranks, double seconds) const {
        const Device& device = runner.device;
        std::string all =
            text(rows, rows == 1 ? " row on " : " rows on ", ranks > 1 ? text(ranks, " ranks, the first on ") : "",
                 device.description(), device.isCuda() ? "" : " with " + runner.plugin.cpuVariant(), " in ", std::fixed,
                 std::setprecision(2), seconds, " s\n");
        for (std::size_t code = 0; code < counts.size(); ++code) {
            if (counts[code] == 0) continue;
            const auto status = static_cast<Status>(code);
            all +=
                text("  ", nameOf(status), ": ", counts[code], status == Status::StepLimit ? limitOf(job) : "", '\n');
        }
        const auto tell = [&](std::uint64_t count, const auto&... words) {
            if (count > 0) all += text(count, " of them ", words..., '\n');
        };
        tell(unfinished, "did not finish", statistics.empty() ? "" : ", and are left out of the statistics");
        tell(rowsLeftAlone, "had finished in an earlier run, and were left alone; --restart runs every row");
        tell(rowsContinued, "went on from where an earlier run had left them");
        tell(rowsFromCheckpoint, "came from the checkpoint");
        tell(rowsRunAgain, "were run anew, since their chunks differ from those in the checkpoint");
        return dialect.empty() ? all : all + text("input: ", dialect, '\n');
    }

private:
    static std::string limitOf(const Job& job) {
        if (job.request.maxSteps) return text(" (--max-steps is ", job.options.maxSteps, ')');
        const bool isExplicit = job.description.adaptive && !plugin::detail::isStiff(job.description);
        return text(" (the default limit of ", job.options.maxSteps, " steps; give --max-steps to allow more",
                    isExplicit ? ". If the system is stiff, build the plugin with Rosenbrock43)" : ")");
    }
};

}  // namespace eagle::command
