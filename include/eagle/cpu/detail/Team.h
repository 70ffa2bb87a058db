// Shares ranges of samples among OpenMP threads, and carries an exception back to the caller.
//
// Each body has a `Cost`, learnt from its earlier calls. Work that seems small starts as a `SerialStart` on the calling
// thread, which watches the clock between chunks and leaves the rest to the threads if it was wrong. `Oversubscription`
// notices regions that wait for threads without a core, and lets longer work count as small for a while. Chunks are the
// same either way.
#pragma once

#include <eagle/cpu/detail/PersistentRegion.h>
#include <eagle/cpu/detail/Range.h>
#include <eagle/cpu/detail/SerialStart.h>
#include <eagle/cpu/detail/Threads.h>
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
/// helps with the others'. Small work stays on the calling thread. Only the constructor and `reserve` allocate.
class Team {
public:
    /// One thread's way to claim work.
    class Member {
    public:
        Member(Team& team, int thread, SerialStart* serial = nullptr)
            : team_(team), serial_(serial), thread_(thread), share_(thread), sharesLeft_(team.members_) {}

        /// The next chunk; empty once all are taken or another thread has thrown.
        Range claim() {
            if (serial_ != nullptr) return serial_->claim();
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

        /// The most samples to hold at once, so that a few heavy ones are spread over the threads. Work that started
        /// alone keeps to it too, since it may prove heavy.
        std::size_t fairShare() const { return team_.fairShare_; }

        /// This thread's own memory, as reserved. It starts on a cache line.
        void* scratch() const { return team_.scratch_.get() + thread_ * team_.scratchLines_; }

    private:
        Team& team_;
        SerialStart* serial_;
        int thread_;
        int share_;
        int sharesLeft_;
    };

    /// With `threads` of 0, the default count applies.
    explicit Team(int threads)
        : size_(threads > 0 ? threads : defaultThreads()), shares_(std::make_unique<Share[]>(size_)) {}

    int size() const { return size_; }

    /// Gives each member at least this much scratch.
    void reserve(std::size_t bytes) {
        const std::size_t lines = (bytes + sizeof(Line) - 1) / sizeof(Line);
        if (lines <= scratchLines_) return;
        scratch_ = std::make_unique_for_overwrite<Line[]>(lines * size_);
        scratchLines_ = lines;
    }

    /// Cuts the range into chunks, calls `work(member)` on up to one thread for each, and rethrows the first exception.
    /// Work goes on until it can claim no more, since the calling thread may be the only one to take part. That thread
    /// is called a second time if it started alone, and `cost` proved wrong.
    template <class Work> void share(Range range, std::size_t chunk, const Work& work, Cost& cost = costOf<Work>()) {
        shareErased(range, chunk, {&work, perform<Work>}, &cost);
    }

    /// Calls `work(chunkRange)` for each chunk. With a null `cost`, the caller has judged that chunks are worth
    /// threads.
    template <class Work>
    void forEachChunk(Range range, std::size_t chunk, const Work& work, Cost* cost = &costOf<Work>()) {
        const auto each = [&](Member& member) {
            for (Range part = member.claim(); !part.empty(); part = member.claim()) work(part);
        };
        shareErased(range, chunk, {&each, perform<decltype(each)>}, cost);
    }

    /// Calls `program()`, with one parallel region for all that it shares, if that is `likely`; or else with one for
    /// each. Returns whether it shared anything.
    template <class Program> bool stayFor(bool likely, const Program& program) {
        usedThreads_ = false;
        if (!likely || size() == 1 || threadsAreLost) {
            program();
            return usedThreads_;
        }
        const Nanoseconds start = now();
        Nanoseconds needed = 0;
        saved_ = 0;
        region_.during(size(), [&] {
            const Nanoseconds begun = now();
            program();
            needed = now() - begun;
        });
        const Nanoseconds end = now();
        oversubscription.note(end - start - needed - saved_, end);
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

    /// All bodies share one copy of the code below.
    struct ErasedWork {
        const void* work;
        void (*perform)(const void* work, Member& member);
    };

    template <class Work> static void perform(const void* work, Member& member) {
        (*static_cast<const Work*>(work))(member);
    }

    void shareErased(Range range, std::size_t chunk, ErasedWork task, Cost* cost) {
        if (range.empty()) return;
        enlist(range, chunk);
        if (members_ > 1 && cost != nullptr) {
            const Nanoseconds start = now();
            if (const Nanoseconds allowed = oversubscription.aloneTime(start); cost->isSmall(range.size(), allowed)) {
                SerialStart serial(range, chunk, *cost, start, allowed);
                Member member(*this, 0, &serial);
                task.perform(task.work, member);
                range = serial.finish();
                if (range.empty()) return;
                enlist(range, chunk);
            }
        }
        divide(range, chunk);
        if (members_ > 1) {
            runTogether(range.size(), task, cost);
        } else {
            Member member(*this, 0);
            task.perform(task.work, member);
        }
    }

    void runTogether(std::size_t count, ErasedWork task, Cost* cost) {
        alignas(64) std::atomic<Nanoseconds> spent = 0;
        const auto takePart = [&](int thread) {
            if (thread >= members_) return;
            OwnPlaces::enter(thread);
            const Nanoseconds begun = now();
            try {
                Member member(*this, thread);
                task.perform(task.work, member);
            } catch (...) {
                if (!abandoned_.exchange(true)) failure_ = std::current_exception();
            }
            spent.fetch_add(now() - begun, std::memory_order_relaxed);
        };
        usedThreads_ = true;
        const Nanoseconds start = now();
        if (region_.isOpen()) {
            region_.offer(takePart);
            saved_ += spent - (now() - start);
        } else {
#pragma omp parallel num_threads(members_)
            takePart(omp_get_thread_num());
            const Nanoseconds end = now();
            oversubscription.note(end - start - spent, end);
        }
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
        if (cost != nullptr) cost->noteShared(count, spent, members_);
    }

    void enlist(Range range, std::size_t chunk) {
        const std::size_t chunks = (range.size() - 1) / chunk + 1;
        members_ = chunks == 1 || threadsAreLost ? 1 : static_cast<int>(std::min<std::size_t>(size_, chunks));
        fairShare_ = (range.size() - 1) / members_ + 1;
        abandoned_.store(false, std::memory_order_relaxed);
    }

    void divide(Range range, std::size_t chunk) {
        const std::size_t chunks = (range.size() - 1) / chunk + 1;
        const std::size_t members = members_;
        const auto start = [&](std::size_t k) {
            return range.begin + (chunks / members * k + std::min(k, chunks % members)) * chunk;
        };
        for (std::size_t k = 0; k < members; ++k) {
            shares_[k].next.store(start(k), std::memory_order_relaxed);
            shares_[k].end = std::min(start(k + 1), range.end);
        }
        chunk_ = chunk;
    }

    PersistentRegion region_;
    int size_;
    std::unique_ptr<Share[]> shares_;  // std::allocator ignores alignment under clang 14 as C++23
    std::unique_ptr<Line[]> scratch_;
    std::size_t scratchLines_ = 0;
    std::size_t chunk_ = 1;
    std::size_t fairShare_ = 1;
    Nanoseconds saved_ = 0;  // by sharing, since the region opened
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
