// The first rank's part in a run. It makes the chunks in order, takes each from the store or gives it to the rank that
// holds the fewest, itself included, and hands the results to their sinks in order.
#pragma once

#include <eagle/ensemble/detail/Collective.h>
#include <eagle/ensemble/detail/Worker.h>
#include <eagle/ensemble/detail/Workload.h>

namespace eagle::detail {

class Dispatcher {
public:
    /// How much the first rank holds of chunks that wait for an earlier one, before it lets ranks go idle.
    static constexpr std::size_t mostWaitingBytes = std::size_t{128} << 20;

    Dispatcher(Workload& workload, Collective& collective, Worker& worker)
        : workload_(workload), collective_(collective), worker_(worker), held_(transport_.size) {}

    /// Returns the number of samples.
    std::uint64_t dispatchAll() {
        for (bool more = true; more || !pending_.empty();) {
            acceptResults();
            worker_.rethrowFailure();
            if (collective_.hasFailed()) break;
            const bool dispatches = more && hasRoom();
            if (dispatches) more = dispatchNext();
            const bool collects = !pending_.empty() && pending_.front().isFinished;
            if (collects) collectFirst();
            if (!dispatches && !collects) worker_.wait(transport_.pause());
        }
        return position_;
    }

    /// Stops every rank. After a failure, what they had finished is still stored.
    void stop() {
        for (int rank = 1; rank < transport_.size; ++rank) transport_.send(rank, {Message::Kind::Stop});
        worker_.stop();
        for (bool isOver = false; !isOver;) {
            try {
                acceptResults();
                isOver = collective_.hasHeardAll();
                if (!isOver) std::this_thread::sleep_for(transport_.pause());
            } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to tell
            }
        }
    }

private:
    static constexpr std::size_t bytesOfAnyChunk = 1024;

    /// A chunk from its making until its sink has had it.
    struct Pending {
        StoredChunk chunk;
        std::size_t bytes;
        std::function<void(const Message&)> sink;
        bool isFinished;
    };

    /// Chunks of any size may fill every rank's queue, but those from the store fill none.
    bool hasRoom() const {
        const std::size_t depth = Worker::depthOn(workload_.device);
        return *std::ranges::min_element(held_) < depth &&
               (bytes_ < mostWaitingBytes || (!wasReused_ && pending_.size() < depth * held_.size()));
    }

    bool dispatchNext() {
        const Store* const store = workload_.store.get();
        const std::optional<StoredChunk> stored = store != nullptr ? store->load(position_) : std::nullopt;
        const std::uint64_t room = store != nullptr ? store->roomAt(position_) : UINT64_MAX;
        const SampleRange fresh{position_, workload_.sizes.at(position_, workload_.expectedSamples, room)};
        const ChunkInput input = workload_.read(stored ? stored->result.samples : fresh, stored.has_value());
        if (input.count == 0) return false;

        const SampleRange samples{std::exchange(position_, position_ + input.count), input.count};
        const StoredChunk own{{Message::Kind::Chunk, samples},
                              store != nullptr ? store->checksumOf(input.contents) : 0};
        wasReused_ = stored && workload_.reuses(stored->result, stored->result.samples.count == samples.count &&
                                                                    stored->inputChecksum == own.inputChecksum);
        pending_.push_back(
            {stored && wasReused_ ? *stored : own, input.bytes + bytesOfAnyChunk, input.sink, wasReused_});
        bytes_ += pending_.back().bytes;
        weigh(pending_.back());
        wasReused_ ? workload_.notice(pending_.back().chunk.result)
                   : deal({Message::Kind::Chunk, samples, input.blocks});
        return true;
    }

    void deal(const Message& chunk) {
        const auto rank = static_cast<int>(std::ranges::min_element(held_) - held_.begin());
        ++held_[rank];
        rank == 0 ? worker_.give(chunk) : transport_.send(rank, chunk);
    }

    void acceptResults() {
        while (const std::optional<Message> result = worker_.take()) accept(*result);
        while (const std::optional<Message> result = collective_.receive()) accept(*result);
    }

    void accept(const Message& result) {
        --held_[result.sender];
        Pending& own = *std::ranges::partition_point(
            pending_, [&](const Pending& each) { return each.chunk.result.samples.first < result.samples.first; });
        own.chunk.result = result;
        own.isFinished = true;
        weigh(own);
        if (workload_.store) unsaved_.push_back(own.chunk);
        workload_.notice(result);
        if (!workload_.approves()) return;
        for (const StoredChunk& chunk : std::exchange(unsaved_, {})) workload_.store->save(chunk);
    }

    /// The size of a chunk's records is known only from its result.
    void weigh(Pending& own) {
        std::size_t bytes = 0;
        for (const Block& block : own.chunk.result.blocks) bytes += block.size;
        bytes_ -= own.bytes;
        own.bytes = std::max(own.bytes, bytes);
        bytes_ += own.bytes;
    }

    void collectFirst() {
        const Pending& first = pending_.front();
        if (workload_.isCheckpointed) addLists(workload_.tallies, first.chunk.result.blocks);
        first.sink(first.chunk.result);
        bytes_ -= first.bytes;
        pending_.pop_front();
    }

    Workload& workload_;
    Collective& collective_;
    Transport& transport_ = collective_.transport;
    Worker& worker_;
    std::vector<std::size_t> held_;     // how many chunks each rank has
    std::uint64_t position_ = 0;        // the first sample of the next chunk
    std::deque<Pending> pending_;       // in order
    std::size_t bytes_ = 0;             // of those
    bool wasReused_ = false;            // whether the latest came from the store
    std::vector<StoredChunk> unsaved_;  // finished, and not yet approved
};

}  // namespace eagle::detail
