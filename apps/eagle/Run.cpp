// eagle run, as a workload of the chunked runtime. The first rank has all the files.
#include <eagle/ensemble/Ranks.h>
#include <eagle/ensemble/detail/Runtime.h>
#include <eagle/io/detail/Files.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>

#include <iomanip>

#include "Launch.h"
#include "Mark.h"
#include "Monitor.h"
#include "NumberReader.h"
#include "Outputs.h"
#include "Paths.h"
#include "Runner.h"

namespace eagle::command {
namespace {

using plugin::detail::Untyped;
constexpr const char* variantName = "the CPU variant";

Device deviceFor(const RunRequest& request, const plugin::Plugin& plugin, const Ranks& ranks) {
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
std::size_t widthOf(std::string_view variant) {
    const auto variants = plugin::detail::cpuVariants();
    return std::ranges::find(variants, variant, &plugin::detail::CpuVariant::name) - variants.begin();
}

void checkRequest(const RunRequest& request) {
    if (!request.input && !request.samples) misuse("run", "there are no samples; add --input FILE or --samples N");
    if (request.input && !request.output && request.tallies.empty() && request.records.empty())
        misuse("run", "nothing would be kept; add --output FILE");
    if (request.statistics && !request.samples) misuse("--statistics", "only a run with --samples has any");
    if (request.checkpoint == "") misuse("--checkpoint", "the path is empty");
    std::vector<std::string> variants;
    for (const auto& variant : plugin::detail::cpuVariants()) variants.emplace_back(variant.name);
    if (request.cpuVariant && widthOf(*request.cpuVariant) == variants.size()) {
        misuse("--cpu-variant", excerpt(*request.cpuVariant), " is none of ", joined(variants));
    }
}

/// How a run's identity names the contents of a file.
std::string fingerprint(std::string_view bytes) {
    return text(bytes.size(), " bytes with CRC-32 ", std::hex, std::setfill('0'), std::setw(8),
                io::detail::checksumOf(bytes));
}

class PluginWorkload final : public detail::Workload {
public:
    PluginWorkload(const RunRequest& request, Monitor& monitor) : request_(request), monitor_(monitor) {}

    /// Returns the words for where and how long it ran.
    std::string run() {
        if (transport_.rank != 0) {
            monitor_.update([](Monitor::State& state) { state = {.hasBar = false, .lastWords = ""}; });
            std::cerr.setstate(std::ios::failbit);
        }
        start();
        runWorkload("run", transport_, *this);
        return text(transport_.size > 1 ? text(transport_.size, " ranks, the first on ") : "", device.description(),
                    device.isCuda() ? "" : " with " + variant_, " in ", std::fixed, std::setprecision(2),
                    monitor_.seconds(), " s");
    }

    void prepare() override {
        if (plugin_->cpuVariant() != variant_) *plugin_ = Untyped::load(request_.plugin, folder_, variant_);
        device = deviceFor(request_, *plugin_, ranks_);
        shared_ = sharedBindings(*setup_, lookups_, *this);
        isCheckpointed = request_.checkpoint.has_value();

        if (!device.isCuda()) identity.set(variantName, variant_);
        if (setup_->samples) identity.set("--samples", *setup_->samples);
        identity.set("--seed", setup_->seed);
        identity.set("--max-steps", setup_->maxSteps);
        if (request_.output) identity.set("--output", "given");
        for (const auto& [name, value] : setup_->settings.spellings) identity.set("--set " + name, value);
        for (const auto& [name, path] : setup_->tallies) identity.set("--tally " + name, "given");
        for (const auto& [name, path] : setup_->records) identity.set("--records " + name, "given");
        for (auto lookup = lookups_.begin(); const Column& column : columnsOf(setup_->description, Feed::Table))
            identity.set("--table " + column.name, fingerprint(lookup++->text()));

        // Ranks that were given different files were not meant to share a run.
        if (request_.input) paths.set("--input", excerpt(*request_.input));
        if (request_.output) paths.set("--output", excerpt(*request_.output));
        if (request_.checkpoint) paths.set("--checkpoint", excerpt(*request_.checkpoint));
    }

    void work(detail::DeviceChunk& chunk, const Progress& progress) override {
        monitor_.update([&](Monitor::State& state) { state.progress = progress; });
        runChunk(*setup_, *plugin_, shared_, room_, chunk, progress);
    }

    void begin() override {
        for (const detail::TallySum& each : tallies) tallyBytes_ += isCheckpointed ? each.mostBytes() : 0;
        const std::size_t hostBytes =
            detail::Dispatcher::mostWaitingBytes / detail::Worker::depthOn(device) / transport_.size;
        std::uint64_t fitting = samplesFitting(*setup_, device, transport_.ranksOnNode);
        if (const std::size_t each = Rows{*setup_, layout_}.bytesEach(); each > 0)
            fitting = std::min(fitting, hostBytes / each);
        mostText_ = hostBytes / 4 + 1;

        // The least is enough to refill each of the device's lanes a few times, and to outweigh moving the tallies.
        const int threads = detail::backendOf(device).threads();
        const int refilling = device.isCuda() ? 1 << 18 : 256 * (threads > 0 ? threads : cpu::detail::defaultThreads());
        sizes.least = std::max<std::uint64_t>(refilling, tallyBytes_ / 32);
        sizes.most = setup_->chunk.value_or(std::max<std::uint64_t>(fitting, 1));
        sizes.tapers = transport_.size > 1;
        sizes.shares = std::max(sizes.tapers ? 4 * transport_.size : 0, isCheckpointed ? 16 : 0);
        expectedSamples = setup_->samples;

        if (!request_.checkpoint) return;
        const auto noteTorn = [](const std::string& path) { note(path, " is torn, so its samples run again"); };
        store = detail::openStore({"--checkpoint", *request_.checkpoint, identity, tallies.size(), noteTorn});
        monitor_.update([](Monitor::State& state) {
            state.lastWords = "eagle: interrupted; the same command goes on from the checkpoint\n";
        });
    }

    detail::ChunkInput read(detail::SampleRange wanted, bool isStored) override {
        const auto rows = std::make_shared<Rows>(
            input_ ? readRows_(wanted.count, isStored ? SIZE_MAX : mostText_)
                   : Rows{*setup_, layout_, std::min(wanted.count, setup_->samples.value_or(0) - wanted.first)});
        const std::uint64_t end = wanted.first + rows->count;
        if (const auto fraction = input_ ? input_->fractionRead() : std::nullopt; fraction && *fraction > 0)
            expectedSamples = end / *fraction;
        monitor_.update([&](Monitor::State& state) { state.rowsRead = end, state.rowsExpected = expectedSamples; });
        latestRows_ = rows->count;
        return {rows->count, rows->input(), rows->contents(),
                rows->count * rows->bytesEach() + rows->carried.capacity() + tallyBytes_,
                [this, rows](const detail::Message& result) { outputs->collect(*rows, result); }};
    }

    bool reuses(const detail::Message& stored, bool hasSameInput) override {
        const bool holds = hasSameInput && outputs->suits(stored);
        (holds ? outputs->rowsFromCheckpoint : outputs->rowsRunAgain) += latestRows_;
        return holds;
    }

    void notice(const detail::Message& result) override {
        monitor_.update([&](Monitor::State& state) { state.rowsFinished += result.samples.count; });
    }

    detail::Blocks conclude() override {
        monitor_.commit(outputs->finish(tallies));
        if (request_.output) mark_.putOn(*request_.output);
        return {};
    }

    std::unique_ptr<Outputs> outputs;  // on the first rank

private:
    /// Each rank loads the plugin, and reports its widest CPU variant. The first opens the files, and answers with the
    /// lookup tables and with the narrowest variant, which may be that of the checkpoint.
    void start() {
        const auto consider = [&](std::string_view other) {
            if (!request_.cpuVariant && widthOf(other) < widthOf(variant_)) variant_ = other;
        };
        detail::Collective collective(transport_, [&](int, const detail::Blocks& told) { consider(told[0].text()); });
        collective.attempt([&] {
            checkRequest(request_);
            folder_ = plugin::detail::readFolder(request_.plugin);
            plugin_ = std::make_unique<plugin::Plugin>(Untyped::load(request_.plugin, folder_, variant_));
            variant_ = plugin_->cpuVariant();
            mark_ = {request_.plugin, fingerprint(toJson(folder_.manifest))};  // which has the code's checksums
            identity.set("the plugin", "a manifest of ", mark_.fingerprint);
            setup_ = std::make_unique<Setup>(request_, plugin_->description());
            if (plugin_->description().kind == plugin::Kind::Ode) checkOdeOptions(*setup_);
        });
        const auto answer = [&] {
            if (request_.checkpoint) consider(detail::identityIn(*request_.checkpoint).valueOf(variantName));
            openFiles();
            lookups_.push_back(detail::Block::of(variant_));
            return lookups_;
        };
        lookups_ = collective.close([&] { return detail::Blocks{detail::Block::of(variant_)}; }, answer);
        variant_ = request_.cpuVariant.value_or(std::string(lookups_.back().text()));
    }

    void openFiles() {
        checkPaths(*setup_);
        const io::ReadOptions options = inputOptionsOf(request_);
        if (request_.input)
            input_ = std::make_unique<io::TableReader>(*request_.input, requiredHeadings(*setup_), options);
        const bool isAnothers = !request_.restart && request_.input && mark_.differsFromThatOn(*request_.input);
        if (isAnothers) note("another plugin wrote the input, so every row runs");
        setup_->restarts = request_.restart || isAnothers;
        layout_ = layoutOf(*setup_, input_.get());
        if (input_) readRows_ = rowReaderOf(*setup_, layout_, *input_);
        for (const Column& column : columnsOf(setup_->description, Feed::Table))
            lookups_.push_back(readLookup(column, setup_->tables.at(column.name), options.decimal));
        // The outputs may be meant for the checkpoint's folder.
        if (request_.checkpoint) detail::makeStoreFolder("--checkpoint", *request_.checkpoint);
        outputs = std::make_unique<Outputs>(*setup_, layout_, input_.get());
        if (request_.output == "-" && isatty(STDOUT_FILENO) != 0)
            monitor_.update([](Monitor::State& state) { state.hasBar = false; });  // rows must not meet the bar
    }

    const RunRequest& request_;
    Monitor& monitor_;
    Ranks ranks_ = request_.noMpi ? Ranks() : joinRanks();
    detail::Transport& transport_ = detail::transportOf(ranks_);
    std::string variant_ = request_.cpuVariant.value_or("");
    plugin::detail::Folder folder_;
    std::unique_ptr<plugin::Plugin> plugin_;
    Mark mark_;
    std::unique_ptr<Setup> setup_;
    detail::Blocks lookups_;
    plugin::Bindings shared_;
    RecordRoom room_;

    // Only the first rank has these.
    std::unique_ptr<io::TableReader> input_;
    Layout layout_;
    ReadRows readRows_;
    std::size_t mostText_ = 0;    // the bytes that pass through, which may end a chunk early
    std::size_t tallyBytes_ = 0;  // of a chunk
    std::size_t latestRows_ = 0;  // of the chunk that was read last
};

}  // namespace

int perform(const RunRequest& request) {
    auto monitor = std::make_unique<Monitor>();
    PluginWorkload workload(request, *monitor);
    const std::string place = workload.run();
    monitor.reset();  // which takes its bar away
    return workload.outputs ? workload.outputs->report(place) : 0;
}

}  // namespace eagle::command
