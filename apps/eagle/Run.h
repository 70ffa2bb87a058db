// eagle run: checks all that it can, then reads, runs and writes a chunk at a time.
#pragma once

#include "Describe.h"
#include "Files.h"
#include "Runner.h"
#include "Watch.h"

namespace eagle::command {

inline Device deviceFor(const RunRequest& request, const plugin::Plugin& plugin) {
    const auto threads = static_cast<int>(countIn("--threads", request.threads, 0, 4096).value_or(0));
    const std::string best = plugin.hasGpuCode() && !request.device && gpuCount() > 0 ? "cuda" : "cpu";
    const std::string name = request.device.value_or(environment("EAGLE_DEVICE").value_or(best));
    if (name == "cpu") return Device::cpu(threads);
    const char* option = request.device ? "--device" : "EAGLE_DEVICE";
    const bool isNumbered = name.starts_with("cuda:") && name.size() > 5 && name.find_last_not_of("0123456789") == 4;
    if (name != "cuda" && !isNumbered) misuse(option, excerpt(name), " is not cpu, cuda or cuda:N");
    if (!plugin.hasGpuCode())
        detail::fail(option, request.plugin, " has no GPU code; build it where nvcc is installed");
    return Device::named(name);
}

inline io::Format formatFor(const RunRequest& request, const std::string& path, const io::TableReader* input) {
    if (request.format && request.format != "csv" && request.format != "npy") {
        misuse("--format", excerpt(*request.format), " is neither csv nor npy");
    }
    bool isNpy = io::detail::hasNpyName(path);
    if (input != nullptr && request.input && isSameFile(*request.input, path))
        isNpy = input->format() == io::Format::Npy;
    if (request.format) isNpy = request.format == "npy";
    if (isNpy && path == "-" && isatty(STDOUT_FILENO) != 0) {
        misuse("--output", "a terminal cannot show .npy; redirect it, or add --format csv");
    }
    return isNpy ? io::Format::Npy : io::Format::Csv;
}

class Run {
public:
    Run(const RunRequest& request, const plugin::Plugin& plugin)
        : request_(request),
          description_(plugin.description()),
          settings_(description_, request.sets),
          tables_(filesFor(description_, Role::Table, request.tables)),
          tallies_(filesFor(description_, Role::Tally, request.tallies)),
          samples_(countIn("--samples", request.samples)),
          input_(openInput()),
          layout_(description_, settings_, input_.get()),
          runner_{plugin,
                  deviceFor(request, plugin),
                  layout_,
                  {},
                  settings_.odeOptions(),
                  countIn("--seed", request.seed).value_or(0),
                  samples_ && description_.hasStart},
          chunk_(layout_, countIn("--chunk", request.chunk, 1, INT32_MAX)) {
        std::int64_t& maxSteps = runner_.options.maxSteps;
        maxSteps = countIn("--max-steps", request.maxSteps, 1, UINT32_MAX).value_or(maxSteps);
        if (request.output)
            output_.emplace(*request.output, layout_.fields, formatFor(request, *request.output, input_.get()));
        for (const Column& column : description_.columns) share(column);
    }

    /// Returns the summary.
    std::string complete(Watch& watch) {
        if (request_.output == "-" && isatty(STDOUT_FILENO) != 0) watch.hideBar();
        for (bool more = true; more;) {
            more = input_ ? chunk_.read(*input_) : chunk_.count(samples_.value_or(0));
            while (input_ && noted_ < input_->notes().size()) note(input_->notes()[noted_++]);
            const std::optional<double> total = expectedRows();
            runner_.run(chunk_, watch.follow(chunk_.firstSample(), total));
            watch.follow(rowsSoFar(), total);
            for (std::size_t row = 0; row < chunk_.rows(); ++row)
                ++counts_[static_cast<std::size_t>(chunk_.status(row))];
            if (output_) chunk_.write(*output_);
        }

        std::vector<io::TableWriter*> files;
        for (KeptTally& kept : kept_) {
            writeTally(kept.file, kept.column, kept.tally);
            files.push_back(&kept.file);
        }
        if (output_) files.push_back(&*output_);
        watch.commit(files);
        return summary(watch.seconds());
    }

private:
    struct KeptTally {
        Column column;
        Tally tally;
        io::TableWriter file;
    };

    std::unique_ptr<io::TableReader> openInput() const {
        refuseClashes(request_, tables_, tallies_);
        if (request_.output && !request_.format) refuseOtherFormat("--output", *request_.output, ", or add --format");
        for (const auto& [column, path] : tallies_) refuseOtherFormat("--tally " + column, path, "");
        for (const Column& column : description_.columns) {
            if (column.role == Role::Parameter) settings_.valueOf(column);  // to complain before waiting for a pipe
        }
        if (!request_.input) return nullptr;
        return std::make_unique<io::TableReader>(*request_.input, Layout::required(description_, settings_));
    }

    /// Binds a column that is the same for every chunk.
    void share(const Column& column) {
        const Device& device = runner_.device;
        if (column.role == Role::Parameter) {
            runner_.shared.emplace_back(column.name, settings_.valueOf(column));
        } else if (column.role == Role::Table) {
            runner_.shared.emplace_back(column.name, readLookup(device, column, tables_.at(column.name)));
        } else if (column.role == Role::Tally) {
            const Tally tally(device, column.bins, column.tally);
            runner_.shared.emplace_back(column.name, tally);
            if (tallies_.contains(column.name)) kept_.push_back({column, tally, openTally(tallies_.at(column.name))});
        }
    }

    std::uint64_t rowsSoFar() const { return chunk_.firstSample() + chunk_.rows(); }

    std::optional<double> expectedRows() const {
        if (!input_) return samples_;
        const std::optional<double> fraction = input_->fractionRead();
        return fraction && *fraction > 0 ? std::optional(rowsSoFar() / *fraction) : std::nullopt;
    }

    std::string summary(double seconds) const {
        const Device& device = runner_.device;
        std::string lines = text(rowsSoFar(), rowsSoFar() == 1 ? " row on " : " rows on ", device.description(),
                                 device.isCuda() ? "" : " with " + runner_.plugin.cpuVariant(), " in ", std::fixed,
                                 std::setprecision(2), seconds, " s\n");
        for (std::size_t code = 0; code < counts_.size(); ++code) {
            if (counts_[code] == 0) continue;
            const auto status = static_cast<Status>(code);
            lines +=
                text("  ", status, ": ", counts_[code],
                     status == Status::StepLimit ? text(" (--max-steps is ", runner_.options.maxSteps, ")\n") : "\n");
        }
        return lines;
    }

    const RunRequest& request_;
    const Description& description_;
    Settings settings_;
    NamedFiles tables_;
    NamedFiles tallies_;
    std::optional<std::uint64_t> samples_;
    std::unique_ptr<io::TableReader> input_;
    Layout layout_;
    Runner runner_;
    Chunk chunk_;
    std::optional<io::TableWriter> output_;
    std::vector<KeptTally> kept_;
    std::size_t noted_ = 0;                    // of the input's notes
    std::array<std::uint64_t, 256> counts_{};  // by status
};

inline void perform(const RunRequest& request) {
    if (!request.input && !request.samples) misuse("run", "there are no samples; add --input FILE or --samples N");
    if (!request.output && request.tallies.empty()) misuse("run", "nothing would be kept; add --output FILE");
    std::vector<std::string> variants;
    for (const auto& variant : plugin::detail::cpuVariants()) variants.emplace_back(variant.name);
    if (request.cpuVariant && std::ranges::count(variants, *request.cpuVariant) == 0) {
        misuse("--cpu-variant", excerpt(*request.cpuVariant), " is none of ", joined(variants));
    }
    const std::string summary = [&] {
        Watch watch;
        const auto plugin = plugin::Plugin::load(request.plugin, request.cpuVariant.value_or(""));
        return Run(request, plugin).complete(watch);
    }();
    std::cerr << summary;
}

}  // namespace eagle::command
