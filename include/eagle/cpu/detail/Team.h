// Shares a range of samples among OpenMP threads, and carries an exception back to the caller.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <exception>
#include <vector>

namespace eagle::cpu::detail {

struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    bool empty() const { return begin >= end; }
};

/// A power of two that cuts n samples into at least `pieces` chunks, within the bounds. It does not depend on the
/// thread count, so neither do the places where a loop over a chunk starts and ends.
inline std::size_t chunkSize(std::size_t n, std::size_t pieces, std::size_t least, std::size_t most) {
    return std::clamp(std::bit_floor(n / pieces), least, most);
}

/// Each thread starts on its own contiguous share, which keeps that memory in its cache from call to call, and then
/// helps with the others'.
class Team {
public:
    /// One thread's way to claim work.
    class Member {
    public:
        Member(Team& team, int thread) : team_(team), share_(thread), sharesLeft_(team.size()) {}

        /// The next chunk; empty once all are taken or another thread has thrown.
        Range claim() {
            for (; sharesLeft_ > 0 && !abandoned(); --sharesLeft_, share_ = (share_ + 1) % team_.size()) {
                Share& share = team_.shares_[share_];
                if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
                const std::size_t begin = share.next.fetch_add(team_.chunk_, std::memory_order_relaxed);
                if (begin < share.end) return {begin, std::min(begin + team_.chunk_, share.end)};
            }
            return {};
        }

        bool abandoned() const { return team_.abandoned_.load(std::memory_order_relaxed); }

    private:
        Team& team_;
        int share_;
        int sharesLeft_;
    };

    /// With `threads` of 0, OpenMP's own count applies.
    Team(int threads, std::size_t n, std::size_t chunk) : chunk_(chunk) {
        const std::size_t chunks = n / chunk + (n % chunk != 0 ? 1 : 0);
        const std::size_t size = std::min<std::size_t>(threads > 0 ? threads : omp_get_max_threads(), chunks);
        shares_ = std::vector<Share>(size);
        const auto start = [&](std::size_t k) { return (chunks / size * k + std::min(k, chunks % size)) * chunk; };
        for (std::size_t k = 0; k < size; ++k) {
            shares_[k].next = start(k);
            shares_[k].end = std::min(start(k + 1), n);
        }
    }

    int size() const { return static_cast<int>(shares_.size()); }

    /// Calls `work(member)` on each thread, and rethrows the first exception. Inside a caller's parallel region OpenMP
    /// may grant a single thread, which then takes every share.
    template <class Work> void run(Work work) {
        if (shares_.empty()) return;
        std::exception_ptr failure;
#pragma omp parallel num_threads(size()) if (size() > 1)
        {
            try {
                Member member(*this, omp_get_thread_num());
                work(member);
            } catch (...) {
                if (!abandoned_.exchange(true)) failure = std::current_exception();
            }
        }
        if (failure) std::rethrow_exception(failure);
    }

private:
    struct alignas(64) Share {
        std::atomic<std::size_t> next;
        std::size_t end = 0;
    };

    std::vector<Share> shares_;
    std::size_t chunk_;
    std::atomic<bool> abandoned_ = false;
};

/// Calls `work(range)` for chunks that cover n samples. Each chunk starts at a multiple of `grain`, a power of two.
template <class Work> void forEachChunk(int threads, std::size_t n, std::size_t grain, Work work) {
    constexpr std::size_t pieces = 256;
    constexpr std::size_t largestChunk = 16'384;
    Team(threads, n, chunkSize(n, pieces, grain, largestChunk)).run([&](Team::Member& member) {
        for (Range range = member.claim(); !range.empty(); range = member.claim()) work(range);
    });
}

}  // namespace eagle::cpu::detail
