// An Ensemble without its types: what its chunks take and give, and one run of them.
#pragma once

#include <eagle/data/detail/RunningChunk.h>
#include <eagle/ensemble/Checkpoint.h>
#include <eagle/ensemble/Ranks.h>
#include <eagle/ensemble/detail/Runtime.h>
#include <eagle/ensemble/detail/SeedCheck.h>

namespace eagle {

/// How an Ensemble divides, shares and stores its work.
struct EnsembleOptions {
    std::uint64_t chunk = 0;  ///< the most samples on the device at once, rounded down to a power of two; 0 to choose
    Ranks ranks{};            ///< the processes that share the work; by default this one alone
    std::optional<Checkpoint> checkpoint{};  ///< where to store finished chunks, if anywhere
};

namespace detail {

struct Declarations {
    /// An Output or a Total. Only the first rank collects and concludes; `adopt` gives every rank the conclusion.
    struct Result {
        std::function<void(SampleRange, const Block&)> collect;
        std::function<Block()> conclude = [] { return Block{}; };
        std::function<void(const Block*)> adopt = [](const Block*) {};  // null before a run
    };

    Device device;
    std::uint64_t samples;
    EnsembleOptions options;

    Identity identity{};
    std::size_t sampleBytes = 0;  // of the inputs and outputs
    std::vector<std::function<Block(SampleRange)>> inputs{};
    std::vector<Result> results{};  // their blocks follow that of the chunk's seeds
    std::vector<TallySum> tallies{};

    /// What a run computes may depend on how the earlier ones ended, so a checkpoint knows it by its number and by
    /// those that threw.
    int runs = 0;
    std::string failedRuns{};

    /// Notes a part that all ranks, and all tries of a checkpoint, must declare alike.
    template <class... Parts> void declare(const Parts&... what) {
        identity.set(text("declaration ", inputs.size() + results.size() + tallies.size()), what...);
    }
};

class EnsembleWorkload final : public Workload {
public:
    EnsembleWorkload(Declarations& declared, Worker::Work work) : declared_(declared), work_(std::move(work)) {}

    void run() {
        const std::string failedBefore = declared_.failedRuns;
        if (++declared_.runs > 1) laterRun_ = text("run-", declared_.runs, failedBefore);
        declared_.failedRuns += text("-after-", declared_.runs);
        const Blocks answer = runWorkload(operation, transport_, *this);
        declared_.failedRuns = failedBefore;
        for (std::size_t k = 0; k < declared_.results.size(); ++k) declared_.results[k].adopt(&answer[k]);
        if (transport_.rank == 0) return;
        for (TallySum& each : tallies) each.reset();
        addLists(tallies, answer);
        for (TallySum& each : tallies) each.settle(declared_.samples);
    }

    void prepare() override {
        device = declared_.device;
        tallies = declared_.tallies;
        isCheckpointed = checkpoint_.has_value();
        for (const Declarations::Result& result : declared_.results) result.adopt(nullptr);
        for (TallySum& each : tallies) each.reset();
        device.synchronize();
        identity = declared_.identity;
        identity.set("the number of samples", declared_.samples);
        identity.set("the chunk", chunkSize());
        if (checkpoint_) identity.setQuoted("the key", checkpoint_->key_);
        if (checkpoint_ && !laterRun_.empty()) identity.set("the call of run", laterRun_);
    }

    void work(DeviceChunk& chunk, const Progress& progress) override {
        const RunningChunk running(chunk.samples().first, chunk.samples().count, isCheckpointed);
        work_(chunk, progress);
        chunk.put(0, SeedCheck::record(transport_.rank, start_, running.seeds));
        for (std::size_t k = 1; k <= declared_.results.size(); ++k) {
            if (chunk.hasStored(k)) continue;
            fail(operation, "the chunk at sample ", chunk.samples().first, " gave nothing to result ", k,
                 ". Each must store every Output and reduce every Total");
        }
    }

    void begin() override {
        sizes = {chunkSize(), chunkSize()};
        if (!checkpoint_) return;
        const std::string ownPart = laterRun_.empty() ? "" : '/' + laterRun_;
        store = checkpoint_->open_({"Checkpoint", checkpoint_->folder_ + ownPart, identity, tallies.size()});

        // New chunks may join stored ones only if the seeds are the same. To see them, one that drew runs again. The
        // last such chunk serves, since by its turn every gap is known.
        for (std::uint64_t k = (declared_.samples + sizes.most - 1) / sizes.most; k-- > 0 && !probe_;) {
            if (store->firstBlockBytes(k * sizes.most) == sizeof(Seed)) continue;  // it drew nothing
            if (const std::optional<StoredChunk> stored = store->load(k * sizes.most)) probe_ = stored->result;
            endsInGap_ = endsInGap_ || !probe_;
        }
    }

    ChunkInput read(SampleRange wanted, bool isStored) override {
        const SampleRange samples{wanted.first, std::min(wanted.count, declared_.samples - wanted.first)};
        if (samples.count == 0) return {};
        hasRunAny_ = hasRunAny_ || !isStored;
        Blocks blocks;
        for (const auto& input : declared_.inputs) blocks.push_back(input(samples));
        return {samples.count, blocks, blocks, samples.count * declared_.sampleBytes, [this](const Message& result) {
                    seeds_.add(result.blocks[0]);
                    for (std::size_t k = 0; k < declared_.results.size(); ++k)
                        declared_.results[k].collect(result.samples, result.blocks.at(k + 1));
                }};
    }

    bool reuses(const Message& stored, bool hasSameInput) override {
        if (!hasSameInput)
            store->refuse(text("the chunk at sample ", stored.samples.first,
                               " has other inputs now, or an output has overwritten them"));
        // New chunks wait in memory for the probe, so the next stored one that drew takes its place.
        if (probe_ && hasRunAny_ && stored.samples.first < probe_->samples.first &&
            stored.blocks[0].size > sizeof(Seed))
            probe_ = stored;
        return !probe_ || probe_->samples.first != stored.samples.first || !(endsInGap_ || hasRunAny_);
    }

    void notice(const Message& result) override {
        if (!probe_ || probe_->samples.first != result.samples.first) return;
        const auto now = SeedCheck::seedsIn(result.blocks[0]);
        const auto before = SeedCheck::seedsIn(probe_->blocks[0]);
        if (now != before) {
            store->refuse(text("the chunk at sample ", result.samples.first, " draws from ", SeedCheck::described(now),
                               " now, but from ", SeedCheck::described(before), " in the checkpoint"));
        }
        probe_.reset();
    }

    bool approves() const override { return !probe_; }

    Blocks conclude() override {
        seeds_.conclude(operation);
        Blocks all;
        for (const Declarations::Result& result : declared_.results) all.push_back(result.conclude());
        for (std::size_t k = 0; k < tallies.size() && transport_.size > 1; ++k) all.push_back(tallies[k].list());
        return all;
    }

private:
    static constexpr const char* operation = "Ensemble::run";

    /// It never depends on the ranks, so that nothing which a chunk computes can.
    std::uint64_t chunkSize() const {
        // Enough samples to fill the device many times over, in a small part of any machine's memory.
        constexpr std::uint64_t mostBytes = std::uint64_t{32} << 20;
        constexpr std::uint64_t fewestChunks = 64;
        const std::uint64_t least = device.isCuda() ? 1 << 20 : 1 << 16;
        const std::uint64_t usual =
            std::min(std::clamp(declared_.samples / fewestChunks, least, 16 * least),
                     std::max<std::uint64_t>(mostBytes / std::max<std::size_t>(declared_.sampleBytes, 1), 1));
        return std::bit_floor(declared_.options.chunk > 0 ? declared_.options.chunk : usual);
    }

    Declarations& declared_;
    Worker::Work work_;
    const std::optional<Checkpoint>& checkpoint_ = declared_.options.checkpoint;
    Transport& transport_ = transportOf(declared_.options.ranks);
    std::uint64_t start_ = std::chrono::system_clock::now().time_since_epoch().count();
    std::string laterRun_;  // its name, unless it is the first
    SeedCheck seeds_;
    std::optional<Message> probe_;  // the stored result of the chunk that runs again, until it has
    bool endsInGap_ = false;        // whether a chunk after the probe is missing
    bool hasRunAny_ = false;
};

}  // namespace detail
}  // namespace eagle
