// Finds ranks that were given different seeds. A seed is known only once a chunk has used it, so this ends a run.
#pragma once

#include <eagle/data/detail/Operation.h>
#include <eagle/ensemble/detail/Parcel.h>

#include <map>

namespace eagle::detail {

/// Seeds that differ between the chunks of one rank go by the chunk, and are the caller's own affair.
class SeedCheck {
public:
    /// Takes the seeds of one of this rank's chunks.
    void add(const std::vector<Seed>& seeds) {
        goByChunk_ = goByChunk_ || !alike(own_, seeds);
        if (seeds.size() > own_.size()) own_ = seeds;
    }

    /// A rank's report, with its seeds at the end.
    Blocks after(Blocks report) const {
        report.push_back(Block::of(own_));
        report.push_back(Block::of(std::string_view(goByChunk_ ? "by chunk" : "")));
        return report;
    }

    void hear(int rank, const Blocks& report) {
        const auto seeds = report[report.size() - 2].as<const Seed>();
        ranks_[rank].assign(seeds.begin(), seeds.end());
        othersGoByChunk_ = othersGoByChunk_ || report.back().size > 0;
    }

    /// On the first rank, once it has heard all.
    void conclude(const char* operation) {
        if (goByChunk_ || othersGoByChunk_) return;
        int holder = 0;
        for (const auto& [rank, seeds] : ranks_) {
            if (!alike(own_, seeds)) {
                fail(operation, "the ranks did not give the same results: rank ", holder, " drew from ",
                     described(*missing(own_, seeds)), ", but rank ", rank, " from ", described(*missing(seeds, own_)),
                     ". Give every rank and chunk the same seed and stream: each sample has numbers of its own anyway");
            }
            if (seeds.size() <= own_.size()) continue;
            own_ = seeds;
            holder = rank;
        }
    }

private:
    /// One of `some` that is not among `others`, or null.
    static const Seed* missing(const std::vector<Seed>& some, const std::vector<Seed>& others) {
        for (const Seed& seed : some) {
            if (std::ranges::count(others, seed) == 0) return &seed;
        }
        return nullptr;
    }

    /// A chunk may have no need of a Random that another uses.
    static bool alike(const std::vector<Seed>& a, const std::vector<Seed>& b) {
        return missing(a, b) == nullptr || missing(b, a) == nullptr;
    }

    static std::string described(const Seed& seed) { return text("seed ", seed.value, " and stream ", seed.stream); }

    // The worker's thread writes these two, while the calling thread may hear the other ranks.
    std::vector<Seed> own_;
    bool goByChunk_ = false;

    bool othersGoByChunk_ = false;
    std::map<int, std::vector<Seed>> ranks_;
};

}  // namespace eagle::detail
