// Shares ranges of samples among OpenMP threads, and carries an exception back to the caller.
#pragma once

#include <eagle/cpu/detail/Range.h>
#include <eagle/cpu/detail/Standby.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <exception>
#include <memory>
#include <utility>

namespace eagle::cpu::detail {

/// A power of two that cuts n samples into at least `pieces` chunks, within the bounds. It does not depend on the
/// thread count, so neither do the places where a loop over a chunk starts and ends.
inline std::size_t chunkSize(std::size_t n, std::size_t pieces, std::size_t least, std::size_t most) {
    return std::clamp(std::bit_floor(n / pieces), least, most);
}

/// The chunk for a body of unknown cost. It is a multiple of `grain`, a power of two.
inline std::size_t chunkForBody(std::size_t n, std::size_t grain) { return chunkSize(n, 256, grain, 16'384); }

/// Each thread starts on its own contiguous share, which keeps that memory in its cache from call to call, and then
/// helps with the others'. Only the constructor and `reserve` allocate.
class Team {
public:
    /// One thread's way to claim work.
    class Member {
    public:
        Member(Team& team, int thread) : team_(team), thread_(thread), share_(thread), sharesLeft_(team.members_) {}

        /// The next chunk; empty once all are taken or another thread has thrown.
        Range claim() {
            for (; sharesLeft_ > 0 && !abandoned(); --sharesLeft_, share_ = (share_ + 1) % team_.members_) {
                Share& share = team_.shares_[share_];
                if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
                const std::size_t begin = share.next.fetch_add(team_.chunk_, std::memory_order_relaxed);
                if (begin < share.end) return {begin, std::min(begin + team_.chunk_, share.end)};
            }
            return {};
        }

        bool abandoned() const { return team_.abandoned_.load(std::memory_order_relaxed); }
        const std::atomic<bool>& abandonedFlag() const { return team_.abandoned_; }

        /// The most threads that take part in this work.
        int teamSize() const { return team_.members_; }

        /// This thread's own memory, as reserved. It starts on a cache line.
        void* scratch() const { return team_.scratch_.get() + thread_ * team_.scratchLines_; }

    private:
        Team& team_;
        int thread_;
        int share_;
        int sharesLeft_;
    };

    /// With `threads` of 0, OpenMP's own count applies.
    explicit Team(int threads)
        : size_(threads > 0 ? threads : omp_get_max_threads()), shares_(std::make_unique<Share[]>(size_)) {}

    int size() const { return size_; }

    /// Gives each member at least this much scratch.
    void reserve(std::size_t bytes) {
        const std::size_t lines = (bytes + sizeof(Line) - 1) / sizeof(Line);
        if (lines <= scratchLines_) return;
        scratch_ = std::make_unique_for_overwrite<Line[]>(lines * size_);
        scratchLines_ = lines;
    }

    /// Cuts the range into chunks, calls `work(member)` on up to one thread for each, and rethrows the first exception.
    /// Work goes on until it can claim no more, since the calling thread may be the only one to take part.
    template <class Work> void share(Range range, std::size_t chunk, const Work& work) {
        if (range.empty()) return;
        divide(range, chunk);
        const auto takePart = [&](int thread) {
            if (thread >= members_) return;
            try {
                Member member(*this, thread);
                work(member);
            } catch (...) {
                if (!abandoned_.exchange(true)) failure_ = std::current_exception();
            }
        };
        usedThreads_ |= members_ > 1;
        if (members_ == 1) {
            takePart(0);
        } else if (standby_.isOpen()) {
            standby_.offer(takePart);
        } else {
#pragma omp parallel num_threads(members_)
            takePart(omp_get_thread_num());
        }
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    /// Calls `work(chunkRange)` for each chunk.
    template <class Work> void forEachChunk(Range range, std::size_t chunk, const Work& work) {
        share(range, chunk, [&](Member& member) {
            for (Range part = member.claim(); !part.empty(); part = member.claim()) work(part);
        });
    }

    /// Calls `program()`, with one parallel region for all that it shares, if that is `likely`; or else with one for
    /// each. Returns whether it shared anything.
    template <class Program> bool stayFor(bool likely, const Program& program) {
        usedThreads_ = false;
        if (likely && size() > 1) {
            standby_.during(size(), program);
        } else {
            program();
        }
        return usedThreads_;
    }

private:
    struct alignas(64) Share {
        std::atomic<std::size_t> next;
        std::size_t end = 0;
    };

    struct alignas(64) Line {
        std::byte bytes[64];
    };

    void divide(Range range, std::size_t chunk) {
        const std::size_t chunks = (range.size() - 1) / chunk + 1;
        const std::size_t members = std::min<std::size_t>(size_, chunks);
        const auto start = [&](std::size_t k) {
            return range.begin + (chunks / members * k + std::min(k, chunks % members)) * chunk;
        };
        for (std::size_t k = 0; k < members; ++k) {
            shares_[k].next.store(start(k), std::memory_order_relaxed);
            shares_[k].end = std::min(start(k + 1), range.end);
        }
        members_ = static_cast<int>(members);
        chunk_ = chunk;
        abandoned_.store(false, std::memory_order_relaxed);
    }

    Standby standby_;
    int size_;
    std::unique_ptr<Share[]> shares_;  // std::allocator ignores alignment under clang 14 as C++23
    std::unique_ptr<Line[]> scratch_;
    std::size_t scratchLines_ = 0;
    std::size_t chunk_ = 1;
    std::exception_ptr failure_;
    int members_ = 0;
    bool usedThreads_ = false;
    std::atomic<bool> abandoned_ = false;
};

/// Calls `work(range)` on OpenMP's threads, for chunks that cover n samples and start at multiples of `grain`.
template <class Work> void forEachChunk(std::size_t n, std::size_t grain, const Work& work) {
    Team(0).forEachChunk({0, n}, chunkForBody(n, grain), work);
}

}  // namespace eagle::cpu::detail
