// The chunk of an Ensemble that this thread is working on, as a call sees it that was not given that chunk.
#pragma once

#include <eagle/data/detail/Operation.h>

namespace eagle::detail {

class RunningChunk : Pinned {
public:
    /// Null outside Ensemble::run.
    static inline thread_local RunningChunk* current = nullptr;

    RunningChunk(std::uint64_t firstSample, std::size_t size, bool checkpointed)
        : isCheckpointed(checkpointed), firstSample_(firstSample), size_(size) {
        current = this;
    }

    ~RunningChunk() { current = nullptr; }

    bool isCheckpointed;

    /// The seed of each Random that the work has used.
    std::vector<Seed> seeds;

    /// Refuses work that would count this chunk's samples from 0. A direct call over another number of samples, such
    /// as one that fills a table, has indices of its own. A replay's length says nothing, since it can be resized.
    [[gnu::noinline]] void admit(const Operation& operation, bool replayed) {
        for (const auto& place : operation.randoms) {
            if (firstSample_ != 0 && place->firstSample == 0) {
                fail(operation.name, "the chunk starts at sample ", firstSample_,
                     ", but the streams of a Random at 0, so each chunk would repeat the first one's draws. Use "
                     "chunk.random(seed), or give reseed() the chunk's firstSample");
            }
            if (std::count(seeds.begin(), seeds.end(), place->seed) == 0) seeds.push_back(place->seed);
        }
        if (firstSample_ != 0 && operation.firstIndex == 0U && (replayed || operation.samples.length == size_)) {
            fail(operation.name, "the chunk starts at sample ", firstSample_,
                 ", but this call's sampleIndex or Tally would count from 0. Inside Ensemble::run, make the call with "
                 "the chunk as its target");
        }
    }

private:
    std::uint64_t firstSample_;
    std::size_t size_;
};

}  // namespace eagle::detail
