// Finds ranks, and tries of a checkpoint, that were given different seeds. A seed is known only once a chunk has used
// it.
#pragma once

#include <eagle/data/detail/Operation.h>
#include <eagle/ensemble/detail/Message.h>

#include <map>

namespace eagle::detail {

/// Seeds that differ between the chunks of one process go by the chunk, and are the caller's own affair.
class SeedCheck {
public:
    using Seeds = std::vector<Seed>;

    /// A block for a chunk's result. Its first two words tell the process: its rank, and when it started the run.
    static Block record(std::uint64_t rank, std::uint64_t start, Seeds seeds) {
        seeds.insert(seeds.begin(), {rank, start});
        return Block::of(seeds);
    }

    static Seeds seedsIn(const Block& record) { return {record.as<Seed>().begin() + 1, record.as<Seed>().end()}; }

    static std::string described(const Seeds& seeds) {
        std::string all;
        for (const auto& [value, stream] : seeds)
            all += text(all.empty() ? "" : ", then ", "seed ", value, " and stream ", stream);
        return all.empty() ? "no Random" : all;
    }

    void add(const Block& record) {
        const Seeds seeds = seedsIn(record);
        Seeds& known = processes_[{record.as<std::uint64_t>()[0], record.as<std::uint64_t>()[1]}];
        goByChunk_ = goByChunk_ || !merge(known, seeds);
    }

    /// Follows the last chunk.
    void conclude(const char* operation) const {
        Seeds known;
        std::uint64_t holder = 0;
        for (const auto& [process, seeds] : processes_) {
            if (seeds.size() > known.size() && covers(seeds, known)) holder = process.first;
            if (goByChunk_ || merge(known, seeds)) continue;
            fail(operation, "the ranks did not give the same results: rank ", holder, " drew from ", described(known),
                 ", but rank ", process.first, " from ", described(seeds),
                 ". Give every rank and chunk the same seed and stream: each sample has numbers of its own anyway");
        }
    }

private:
    static bool covers(const Seeds& all, const Seeds& some) {
        return std::ranges::all_of(some, [&](const Seed& seed) { return std::ranges::count(all, seed) > 0; });
    }

    /// Keeps the longer list, if it covers the other: a chunk may have no need of a Random that another uses.
    static bool merge(Seeds& known, const Seeds& seeds) {
        if (covers(seeds, known)) known = seeds;
        return covers(known, seeds);
    }

    std::map<std::pair<std::uint64_t, std::uint64_t>, Seeds> processes_;
    bool goByChunk_ = false;
};

}  // namespace eagle::detail
