// eagle run: the steps that the ranks take together. A process on its own is the only rank.
#pragma once

#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Folder.h>

#include "Desk.h"

namespace eagle::command {

inline Device deviceFor(const RunRequest& request, const plugin::Plugin& plugin, const Ranks& ranks) {
    const auto threads = static_cast<int>(countIn("--threads", request.threads, 0, 4096).value_or(0));
    const std::string best =
        plugin.hasGpuCode() && !request.device && detail::ThisFile::gpuCount() > 0 ? "cuda" : "cpu";
    const std::string name = request.device.value_or(environment("EAGLE_DEVICE").value_or(best));
    if (name == "cpu") return threads > 0 ? Device::cpu(threads) : ranks.device(name);
    const char* option = request.device ? "--device" : "EAGLE_DEVICE";
    const bool isNumbered = name.starts_with("cuda:") && name.size() > 5 && name.find_last_not_of("0123456789") == 4;
    if (name != "cuda" && !isNumbered) misuse(option, excerpt(name), " is not cpu, cuda or cuda:N");
    if (!plugin.hasGpuCode())
        detail::fail(option, request.plugin, " has no GPU code; build it where nvcc is installed");
    return ranks.device(name);
}

/// From "baseline" up; past the last for a name that is none.
inline std::size_t widthOf(std::string_view variant) {
    const auto variants = plugin::detail::cpuVariants();
    return std::ranges::find(variants, variant, &plugin::detail::CpuVariant::name) - variants.begin();
}

inline void checkRequest(const RunRequest& request) {
    if (!request.input && !request.samples) misuse("run", "there are no samples; add --input FILE or --samples N");
    if (request.input && !request.output && request.tallies.empty())
        misuse("run", "nothing would be kept; add --output FILE");
    if (request.statistics && !request.samples) misuse("--statistics", "only a run with --samples has any");
    if (request.checkpoint == "") misuse("--checkpoint", "the path is empty");
    std::vector<std::string> variants;
    for (const auto& variant : plugin::detail::cpuVariants()) variants.emplace_back(variant.name);
    if (request.cpuVariant && widthOf(*request.cpuVariant) == variants.size()) {
        misuse("--cpu-variant", excerpt(*request.cpuVariant), " is none of ", joined(variants));
    }
}

/// Each step is a meeting, so whatever fails on one rank fails on all.
class Run {
public:
    Run(const RunRequest& request, const Ranks& ranks, Watch& watch)
        : request_(request), ranks_(ranks), post_(detail::postOf(ranks)), watch_(watch) {}

    /// Only the first rank's has anything to tell.
    struct Report {
        std::string statistics;
        std::string summary;
        bool hasUnfinished = false;
    };

    Report complete() {
        const std::string variant = agreeOnVariant();
        const detail::Blocks lookups = detail::together(post_, [&] {
            job_ = std::make_unique<Job>(request_, plugin::detail::readFolder(request_.plugin).manifest);
            if (post_.rank == 0) desk_ = std::make_unique<Desk>(*job_, watch_);
            return desk_ ? std::move(desk_->lookups) : detail::Blocks{};
        });
        detail::agree("run", post_, [&] { return prepare(variant, lookups); });
        runChunks();
        if (!desk_) return {};
        return {aligned(desk_->summary.statistics), desk_->summary.lines(*job_, *runner_, post_.size, watch_.seconds()),
                desk_->summary.unfinished > 0};
    }

private:
    static constexpr const char* variantName = "the CPU variant";

    /// The widest that every rank runs, or a narrower one from the checkpoint.
    std::string agreeOnVariant() {
        std::string variant;
        const auto consider = [&](std::string_view other) {
            if (!request_.cpuVariant && widthOf(other) < widthOf(variant)) variant = other;
        };
        detail::Meeting meeting(post_, [&](int, const detail::Blocks& report) { consider(report[0].text()); });
        meeting.attempt([&] {
            checkRequest(request_);
            variant =
                plugin_.emplace(plugin::Plugin::load(request_.plugin, request_.cpuVariant.value_or(""))).cpuVariant();
            if (post_.rank != 0 || !request_.checkpoint) return;
            if (const auto earlier = Checkpoint::identityIn(*request_.checkpoint))
                consider(earlier->valueOf(variantName));
        });
        const auto say = [&] { return detail::Blocks{detail::Block::of(variant)}; };
        const detail::Blocks chosen = meeting.close(say, say);
        return request_.cpuVariant.value_or(std::string(chosen[0].text()));
    }

    detail::Identity prepare(const std::string& variant, const detail::Blocks& lookups) {
        const auto plugin =
            plugin_ && plugin_->cpuVariant() == variant ? *plugin_ : plugin::Plugin::load(request_.plugin, variant);
        runner_ = std::make_unique<Runner>(*job_, plugin, deviceFor(request_, plugin, ranks_), lookups);

        detail::Identity& identity = job_->identity;
        identity.set("the device", detail::kindOf(runner_->device));
        if (!runner_->device.isCuda()) identity.set(variantName, variant);
        auto lookup = lookups.begin();
        for (const Column& column : job_->description.columns) {
            if (!plugin::detail::isLookup(column)) continue;
            identity.set("--table " + column.name, fingerprint(lookup->text()));
            ++lookup;
        }

        // Ranks that were given different files were not meant to share a run.
        detail::Identity withFiles = identity;
        for (const auto& [option, path] : {std::pair{"--input", request_.input},
                                           {"--output", request_.output},
                                           {"--checkpoint", request_.checkpoint}}) {
            if (path) withFiles.set(option, excerpt(*path));
        }
        return withFiles;
    }

    void runChunks() {
        std::deque<detail::TallySum>& tallies = runner_->tallies;
        detail::Meeting meeting(post_, [&](int, const detail::Blocks& report) { addLists(tallies, report); });
        if (desk_) meeting.attempt([&] { desk_->begin(*runner_, post_, job_->identity); });
        detail::runChunks(
            meeting, runner_->device, [&] { return desk_->next(); },
            [&](detail::Shipment& chunk, const Progress& progress) {
                watch_.follow(progress);
                runner_->run(chunk, progress);
            });
        meeting.close([&] { return listsOf(tallies); },
                      [&] {
                          desk_->finish();
                          return detail::Blocks{};
                      });
    }

    const RunRequest& request_;
    Ranks ranks_;
    detail::Post& post_;
    Watch& watch_;
    std::optional<plugin::Plugin> plugin_;
    std::unique_ptr<Job> job_;
    std::unique_ptr<Runner> runner_;
    std::unique_ptr<Desk> desk_;  // on the first rank
};

/// Returns the exit status.
inline int perform(const RunRequest& request) {
    const auto [statistics, summary, hasUnfinished] = [&] {
        Watch watch;
        const Ranks ranks = request.noMpi ? Ranks() : joinRanks();
        if (ranks.rank() != 0) {
            watch.keepQuiet();
            std::cerr.setstate(std::ios::failbit);
        }
        return Run(request, ranks, watch).complete();
    }();
    (printsTable(request) ? std::cerr : std::cout) << statistics << std::flush;
    std::cerr << summary;
    return hasUnfinished ? 3 : 0;
}

}  // namespace eagle::command
