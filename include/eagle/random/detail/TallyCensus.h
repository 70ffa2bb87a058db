// Counts the samples in each of a tally's batches, which the standard error needs.
#pragma once

#include <eagle/random/detail/WideSum.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace eagle::detail {

/// The host keeps it, from the range of indices that each call covers, so it costs a kernel nothing.
///
/// A sample counts once for each call that covers it. A call with `only` stands for its whole range, in which the
/// inactive samples deposit zero, since their number is part of the chance. It goes on with samples that are under way,
/// so it counts only those that no other call has. The order of the calls and their division into parts do not matter.
class TallyCensus {
public:
    /// Whether a run that goes on from a checkpoint leaves the tally whole: it is an Ensemble's, or one chunk's own.
    bool survivesCheckpoints = false;

    /// The calls are counted modulo 2^64, so that a fall is a large rise.
    struct Calls {
        std::uint64_t whole = 0;
        std::uint64_t only = 0;
    };

    /// From this index on, so many more calls cover each sample.
    struct Change {
        WideSum index = 0;
        Calls by;
    };

    void add(std::uint64_t first, std::uint64_t length, std::uint64_t times = 1, bool only = false) {
        const std::lock_guard lock(mutex_);
        change(first, times, only);
        change(WideSum{first} + length, 0 - times, only);
    }

    /// Counts the calls of another census too, from its `changes`.
    void add(std::span<const Change> others) {
        const std::lock_guard lock(mutex_);
        for (const auto& [index, by] : others) {
            change(index, by.whole, false);
            change(index, by.only, true);
        }
    }

    template <class = void> std::vector<Change> changes() const {
        const std::lock_guard lock(mutex_);
        std::vector<Change> list;
        list.reserve(changes_.size());
        for (const auto& [index, by] : changes_) list.push_back({index, by});
        return list;
    }

    void clear() {
        const std::lock_guard lock(mutex_);
        changes_.clear();
    }

    /// The number of samples in each batch.
    template <class = void> std::vector<std::uint64_t> counts(std::size_t batches) const {
        const std::lock_guard lock(mutex_);
        std::vector<std::uint64_t> counts(batches);
        std::uint64_t inEach = 0;
        Calls calls;
        WideSum from = 0;
        for (const auto& [to, more] : changes_) {
            const std::uint64_t times = std::max<std::uint64_t>(calls.whole, calls.only > 0 ? 1 : 0);
            inEach += times * static_cast<std::uint64_t>((to - from) / batches);
            const auto first = static_cast<std::size_t>(from % batches);
            const auto rest = static_cast<std::size_t>((to - from) % batches);
            for (std::size_t k = 0; k < rest; ++k) counts[(first + k) % batches] += times;
            calls = {calls.whole + more.whole, calls.only + more.only};
            from = to;
        }
        for (std::uint64_t& count : counts) count += inEach;
        return counts;
    }

private:
    void change(WideSum index, std::uint64_t by, bool only) {
        Calls& calls = changes_[index];
        (only ? calls.only : calls.whole) += by;
        if (calls.whole == 0 && calls.only == 0) changes_.erase(index);
    }

    mutable std::mutex mutex_;
    std::map<WideSum, Calls> changes_;  // in the number of calls that cover a sample, from one index to the next
};

}  // namespace eagle::detail
