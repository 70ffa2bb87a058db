// Runs consecutive element-wise nodes on the CPU, all of them on one tile of samples before the next tile.
#pragma once

#include <eagle/graph/detail/Node.h>

namespace eagle::detail {

template <class = void> class TiledNodes {
    using Range = cpu::detail::Range;
    using Nanoseconds = cpu::detail::Nanoseconds;

public:
    /// Takes an element-wise node, unless the result would then differ from that of running each node in full.
    bool add(const Node& node) {
        const Operation& operation = node.operation;
        if (!nodes_.empty() && !fits(node)) return false;
        nodes_.push_back(&node);
        lanes_ = std::max(lanes_, operation.lanes);
        for (const Access& access : operation.accesses) {
            const auto known = std::ranges::find_if(accesses_, [&](const Access& a) { return sameBytes(a, access); });
            if (known != accesses_.end()) {
                known->writes |= access.writes;
            } else {
                accesses_.push_back(access);
                if (access.stride != 0) sampleBytes_ += access.bytes / std::max<std::size_t>(node.length, 1);
            }
        }
        return true;
    }

    /// Whether the nodes are small is judged by the time that they took, since a body may cost anything.
    void run(cpu::detail::Team& team, const std::size_t* limit) {
        const Samples samples = nodes_.front()->samples(limit);
        Range rest{0, samples.count()};
        if (rest.empty() || std::ranges::none_of(nodes_, &Node::enabled)) return;

        const Nanoseconds start = cpu::detail::now();
        const Nanoseconds allowed = cpu::detail::oversubscription.aloneTime(start);
        if (sampleTime_ > 0 && sampleTime_ * rest.size() < allowed) {
            runTiles(samples, rest);
            // The thread may have lost its core for a while, so only a second late run is believed.
            const Nanoseconds time = cpu::detail::now() - start;
            wasLate_ = time > allowed && time < cpu::detail::longestPause && !wasLate_;
            if (!wasLate_) sampleTime_ = static_cast<double>(time + 1) / rest.size();
            return;
        }

        std::atomic<Nanoseconds> spent = 0;
        const auto timed = [&](Range range) {
            const Nanoseconds begun = cpu::detail::now();
            runTiles(samples, range);
            spent += cpu::detail::now() - begun;
        };
        const auto learn = [&](std::size_t done) { sampleTime_ = static_cast<double>(spent + 1) / done; };

        // The first time, ever larger parts run on this thread until the clock can tell.
        if (sampleTime_ == 0) {
            for (std::size_t size = lanes_; !rest.empty() && spent < shortestChunk; size *= 4) {
                const std::size_t end = std::min(rest.begin + size, rest.end);
                timed({std::exchange(rest.begin, end), end});
            }
            learn(rest.begin);
        }
        team.forEachChunk(rest, chunkFor(rest.size(), team.size()), timed, nullptr);
        learn(rest.end);
    }

private:
    // Claiming and timing a chunk costs about 100 ns.
    static constexpr Nanoseconds shortestChunk = 4'000;
    static constexpr Nanoseconds longestChunk = 200'000;

    static constexpr std::size_t tileBytes = 16'384;  // half of a small L1 cache
    static constexpr std::size_t mostNodes = 128;  // bounds the time to plan, and the code that a tile passes through

    static bool sameBytes(const Access& a, const Access& b) {
        return a.address == b.address && a.bytes == b.bytes && a.stride == b.stride;
    }

    // Where order matters, each sample must meet its own bytes and no others: so not through a table, nor through
    // borrowed arrays that overlap askew.
    bool fits(const Node& node) const {
        const Operation& operation = node.operation;
        const Operation& first = nodes_.front()->operation;
        if (first.barrier || operation.barrier || operation.samples != first.samples) return false;
        if (node.length != nodes_.front()->length || nodes_.size() == mostNodes) return false;
        return std::ranges::all_of(operation.accesses, [&](const Access& access) {
            return std::ranges::all_of(accesses_, [&](const Access& earlier) {
                return !conflict(access, earlier) || (access.stride != 0 && sameBytes(access, earlier));
            });
        });
    }

    /// About eight chunks a thread, so that they end together.
    std::size_t chunkFor(std::size_t count, int threads) const {
        const double time = sampleTime_ * count;
        if (time < cpu::detail::smallTime) return count;
        const double each = std::clamp<double>(time / (8 * threads), shortestChunk, longestChunk);
        return std::max(std::bit_floor(static_cast<std::size_t>(each / sampleTime_)), lanes_);
    }

    void runTiles(const Samples& samples, Range range) const {
        const std::size_t fitting = std::bit_floor(tileBytes / std::max<std::size_t>(sampleBytes_, 1));
        const std::size_t tile = nodes_.size() == 1 ? range.size() : std::max(fitting, 16 * lanes_);
        for (std::size_t begin = range.begin; begin < range.end; begin += tile) {
            for (const Node* node : nodes_) {
                if (node->enabled()) node->operation.onRange(samples, {begin, std::min(begin + tile, range.end)});
            }
        }
    }

    std::vector<const Node*> nodes_;
    std::vector<Access> accesses_;
    std::size_t lanes_ = 1;
    std::size_t sampleBytes_ = 0;
    double sampleTime_ = 0;  // nanoseconds of one thread, as last measured
    bool wasLate_ = false;
};

}  // namespace eagle::detail
