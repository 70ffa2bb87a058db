#include "Runner.h"

#include <eagle/ode/detail/Prepare.h>
#include <eagle/plugin/Plugin.h>

#include "Kernels.h"

namespace eagle::command {
namespace {

std::size_t bytesOf(const Column& column) { return detail::sizeOf(column.type) * plugin::detail::widthOf(column); }

plugin::detail::Values uploaded(const Device& device, const Column& column, const detail::Block& values) {
    const auto buffer =
        detail::Buffer::allocate("--table", device, values.size / bytesOf(column), bytesOf(column), false);
    detail::backendOf(device).upload("--table", buffer.memory.get(), values.data(), values.size);
    return {buffer, column.type, column.components, false};
}

ode::Options optionsOf(const Setup& setup) {
    ode::Options options{.maxSteps = setup.maxSteps};
    const auto take = [&](const char* name, auto& option) {
        if (setup.settings.setsOde(name)) option = setup.settings.odeOption(name);
    };
    take("from", options.from);
    take("to", options.to);
    take("relTol", options.relTol);
    take("firstStep", options.firstStep);
    take("largestStep", options.largestStep);
    take("step", options.step);
    if (setup.settings.setsOde("absTol")) options.absTol = setup.settings.ode.at("absTol");
    return options;
}

constexpr std::uint64_t startStream = std::uint64_t{1} << 32;

detail::Streams streamsOf(const Setup& setup, detail::DeviceChunk& chunk, std::uint64_t stream, Generator generator) {
    const detail::Streams streams(generator, chunk.device(), chunk.samples().count,
                                  {{setup.seed, stream}, chunk.samples().first});
    if (chunk.hasBlock(InputBlock::draws))
        chunk.load(InputBlock::draws,
                   detail::Handles::column(streams).states.slice(0, streams.size(), sizeof(std::uint64_t)));
    return streams;
}

plugin::Part partOf(detail::DeviceChunk& chunk) {
    if (!chunk.hasBlock(InputBlock::listed)) return {};
    constexpr std::size_t size = sizeof(std::uint32_t);
    const auto listed = detail::Buffer::allocate("run", chunk.device(), chunk.samples().count + 1, size, false);
    chunk.load(InputBlock::listed, listed);
    return {.only = detail::Only{listed.slice(size, chunk.samples().count, size), listed.slice(0, 1, size)}};
}

Array<double> times(detail::DeviceChunk& chunk, std::size_t block) {
    const detail::Buffer column = chunk.allocate(sizeof(double));
    chunk.load(block, column);
    return detail::Handles::wrap<Array<double>>(column);
}

struct Results {
    std::vector<detail::Buffer> written;
    ode::detail::LogStores logs{};
};

/// Returns the results that follow the plugin's own outputs.
Results advance(const Setup& setup, const plugin::Plugin& plugin, detail::DeviceChunk& chunk,
                const plugin::Bindings& bindings, const Progress& progress) {
    const plugin::Part part = partOf(chunk);
    const Description& description = setup.description;
    const auto buffer = [](const auto& array) { return detail::Handles::buffer(array); };
    if (description.kind == plugin::Kind::Once) {
        plugin::detail::Untyped::run(plugin, chunk.target(), bindings, {.progress = progress}, part);
        std::vector results{chunk.allocate(sizeof(std::uint32_t)), chunk.allocate(sizeof(Status))};
        fillWith(results[0], 1);
        fillWith(results[1], static_cast<Bits>(Status::Done));
        return {results};
    }
    if (description.kind == plugin::Kind::UntilDone) {
        const Outcome outcome = plugin.run(chunk.target(), bindings, {setup.maxSteps, progress}, part);
        return {{buffer(outcome.steps), buffer(outcome.status)}};
    }

    ode::Options span = optionsOf(setup);
    span.progress = progress;
    if (setup.records.empty()) span.logRoom = 0;
    if (chunk.hasBlock(InputBlock::from)) span.from = times(chunk, InputBlock::from);
    if (chunk.hasBlock(InputBlock::to)) span.to = times(chunk, InputBlock::to);
    const auto solution = plugin::detail::Untyped::solve(plugin, chunk.target(), span, bindings, part, true);
    return {{solution.time, buffer(solution.accepted), buffer(solution.rejected), buffer(solution.outcome.steps),
             buffer(solution.outcome.status)},
            solution.logs};
}

/// Runs the chunk from its start.
Results attempt(const Setup& setup, const plugin::Plugin& plugin, plugin::Bindings bindings, RecordRoom& room,
                detail::DeviceChunk& chunk, const Progress& progress) {
    std::vector<detail::Buffer> written;
    std::size_t block = InputBlock::firstVariable;
    std::uint64_t stream = 0;
    for (const Column& column : setup.description.columns) {
        if (feedOf(column) == Feed::Seed)
            bindings.emplace_back(column.name, streamsOf(setup, chunk, stream++, column.generator));
        if (feedOf(column) != Feed::Rows) continue;
        const detail::Buffer buffer = chunk.allocate(bytesOf(column), isRead(column) && setup.starts);
        bindings.emplace_back(column.name, plugin::detail::Values{buffer, column.type, column.components, true, false,
                                                                  chunk.hasBlock(block)});
        const std::size_t size = detail::sizeOf(column.type);
        std::size_t offset = 0;
        for (const std::string& heading : column.headings()) {
            const detail::Buffer variable =
                buffer.slice(std::exchange(offset, offset + buffer.length * size), buffer.length, size);
            if (setup.writes(column)) written.push_back(variable);
            if (chunk.hasBlock(block)) chunk.load(block, variable);
            if (const auto value = setup.settings.find(heading)) fillWith(variable, bitsOf(*value, column.type));
            ++block;
        }
    }

    room.bind(setup, chunk, bindings);
    if (setup.starts)
        plugin.start(chunk.target(), bindings, Random(streamsOf(setup, chunk, startStream, Generator::Philox)));
    Results results = advance(setup, plugin, chunk, bindings, progress);
    results.written.insert(results.written.begin(), written.begin(), written.end());
    return results;
}

}  // namespace

void checkOdeOptions(const Setup& setup) {
    const Description& description = setup.description;
    ode::Options options = optionsOf(setup);
    if (!setup.settings.setsOde("to")) options.to = options.from;  // each row has its own
    const Column& state = plugin::detail::stateOf(description);
    const auto checkAs = [&]<class Real>(Real /*example*/) {
        ode::detail::OptionChecks<Real>(options).span(0, description.stops);
        ode::detail::OptionChecks<Real>(options).steps(description.method.c_str(), description.adaptive,
                                                       plugin::detail::widthOf(state));
    };
    try {
        state.type == NumberType::Float32 ? checkAs(float{}) : checkAs(double{});
    } catch (const Error& error) {
        const std::string_view message = error.what();
        misuse("--set", message.substr(message.find(": ") + 2));
    }
}

plugin::Bindings sharedBindings(const Setup& setup, const detail::Blocks& lookups, detail::Workload& workload) {
    const Device& device = workload.device;
    plugin::Bindings shared;
    for (auto lookup = lookups.begin(); const Column& column : setup.description.columns) {
        const Feed feed = feedOf(column);
        if (feed == Feed::Set) shared.emplace_back(column.name, setup.settings.valueOf(column));
        if (feed == Feed::Table) shared.emplace_back(column.name, uploaded(device, column, *lookup++));
        if (setup.depths.contains(column.name)) shared.emplace_back(column.name, setup.depths.at(column.name));
        if (feed != Feed::Tally) continue;
        const detail::TallySum sum(device, column.bins, column.tally);
        shared.emplace_back(column.name, sum.tally);
        if (setup.tallies.contains(column.name)) workload.tallies.push_back(sum);
    }
    return shared;
}

void runChunk(const Setup& setup, const plugin::Plugin& plugin, plugin::Bindings shared, RecordRoom& room,
              detail::DeviceChunk& chunk, const Progress& progress) {
    Results results = attempt(setup, plugin, shared, room, chunk, progress);
    if (!room.wasEnough() && !progress.cancelled()) {
        for (const Column& column : columnsOf(setup.description, Feed::Tally)) {  // which have the deposits already
            *std::ranges::find(shared, column.name, &plugin::Binding::name) = {
                column.name, Tally(chunk.device(), column.bins, column.tally)};
        }
        results = attempt(setup, plugin, shared, room, chunk, progress);
    }
    const auto& [written, logs] = results;
    chunk.append(countStatuses(written.back()));
    for (std::size_t k = 0; k < setup.summarised(); ++k)
        chunk.append(Statistics::of(setup.written[k].type)->reduce(written[k], written.back(), setup.goal));
    for (std::size_t k = 0; k < written.size() && setup.request.output; ++k) chunk.append(written[k]);
    if (!progress.cancelled()) appendRecords(setup, logs.empty() ? room.stores : logs, chunk);
}

std::uint64_t samplesFitting(const Setup& setup, const Device& device, [[maybe_unused]] int ranksOnNode) {
    constexpr std::size_t stream = 16;
    std::size_t sampleBytes = stream + 32;  // the starting body's, and the results
    for (const Column& column : columnsOf(setup.description, Feed::Seed))
        sampleBytes += sizeof(std::uint64_t) * detail::wordsOf(column.generator);
    for (const Column& column : columnsOf(setup.description, Feed::Rows)) sampleBytes += bytesOf(column);

    std::size_t memory = std::size_t{96} << 20;
#if EAGLE_CUDA
    if (device.isCuda()) {  // ranks may share a GPU, and each holds two chunks there
        const detail::GpuScope scope(detail::backendOf(device).gpu());
        std::size_t all = 0;
        cuda::detail::check(cudaMemGetInfo(&memory, &all), "run");
        memory = memory / 8 / ((ranksOnNode - 1) / detail::ThisFile::gpuCount() + 1);
    }
#endif
    // On an H100, 2^26 cheap samples take 30 ms, which leaves time to store each chunk.
    const std::uint64_t most = std::min<std::uint64_t>(device.isCuda() ? 1 << 26 : 1 << 20, memory / sampleBytes);
    if (setup.records.empty()) return most;
    return std::min<std::uint64_t>(most, device.isCuda() ? 1 << 18 : 1 << 14);  // a sample may have thousands of rows
}

}  // namespace eagle::command
