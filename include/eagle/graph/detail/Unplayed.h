// Refuses a recording whose replay would differ from the same calls on a Device, because some of them acted at once.
#pragma once

#include <eagle/data/detail/Operation.h>
#include <eagle/data/detail/Witness.h>

#include <string>

namespace eagle::detail {

/// The memory of the nodes that one thread has recorded on a pipeline since its last launch, and the deeds in between.
///
/// Outside a loop, a deed on that memory is usually the setting up of a launch. It is a mistake only if the recording
/// then goes on, so the later call is refused. Inside a loop or a branch, a deed may only fill memory that was made
/// there, and read memory that the recording leaves alone.
template <class = void> class Unplayed {
public:
    /// `held` itself, or a new one if it is null or another thread's. The thread watches it for as long as it lives.
    static Unplayed& ofThisThread(std::shared_ptr<Unplayed>& held) {
        static thread_local Watcher watcher;
        if (!held || held->watcher_ != &watcher) {
            held = std::make_shared<Unplayed>();
            held->watcher_ = &watcher;
            watcher.each([](const Unplayed&) {});
            watcher.watched.push_back(held);
        }
        Witness::current = &watcher;
        return *held;
    }

    /// Throws if the node would not see, or be seen by, an earlier deed as a direct call would.
    void check(const Operation& node) const {
        if (!staleReader_.empty()) {
            fail(node.name, staleReader_,
                 " read what an earlier call of this pipeline writes, but that call had only "
                 "been recorded, so the value was stale. Pass the result itself to later calls, or run the pipeline "
                 "before reading it");
        }
        for (const Access& access : node.accesses) {
            for (const Use& change : changes_) {
                if (!conflict(access, change.access)) continue;
                fail(node.name, change.deed,
                     " changed a column of this call after an earlier call was recorded with "
                     "it. That is not recorded, so both calls would start from the new values. Make the change before "
                     "or after the recording, record it too, or give each call its own column");
            }
            for (const Use& use : inBlocks_) {
                if (!access.writes || !conflict(access, use.access)) continue;
                fail(node.name, "it writes what ", use.deed, use.access.writes ? " filled" : " read", onlyOnce);
            }
        }
    }

    void add(const Operation& node) {
        for (const Access& access : node.accesses) {
            const auto same = [&](const Access& known) {
                return known.address == access.address && known.bytes == access.bytes && known.writes == access.writes;
            };
            if (std::none_of(recorded_.rbegin(), recorded_.rend(), same)) recorded_.push_back(access);
        }
    }

    /// Runs `calls`, which records the body of a loop or a branch. If it throws, its nodes are forgotten.
    void recordBlock(const std::function<void()>& calls) {
        const std::size_t before = recorded_.size();
        const auto close = [&] {
            made_.pop_back();
            if (made_.empty()) inBlocks_.clear();
        };
        made_.emplace_back();
        try {
            calls();
        } catch (...) {
            recorded_.resize(before);
            close();
            throw;
        }
        close();
    }

private:
    static constexpr const char* onlyOnce =
        " at once, while a loop or a branch was being recorded. No replay would repeat that. Do it before the loop, or "
        "give the pipeline a call in its place, such as fill, copy or once";

    struct Use {
        Access access;
        std::string deed;
    };

    struct Watcher final : Witness {
        std::vector<std::weak_ptr<Unplayed>> watched;

        ~Watcher() { current = nullptr; }

        void see(const Deed& deed) override {
            each([&](Unplayed& unplayed) { unplayed.made_.empty() ? unplayed.note(deed) : unplayed.admit(deed); });
        }

        void seeAllocation(const Access& memory) override {
            each([&](Unplayed& unplayed) { unplayed.noteAllocation(memory); });
        }

        template <class Visit> void each(const Visit& visit) {
            std::erase_if(watched, [](const auto& weak) { return weak.expired(); });
            if (watched.empty()) current = nullptr;
            for (const auto& weak : watched) {
                if (const auto unplayed = weak.lock()) visit(*unplayed);
            }
        }
    };

    static bool conflicts(const Access& access, const std::vector<Access>& others) {
        return std::any_of(others.begin(), others.end(), [&](const Access& other) { return conflict(access, other); });
    }

    /// For a deed outside any loop or branch.
    void note(const Deed& deed) {
        for (const Access& access : deed.accesses) {
            if (!conflicts(access, recorded_)) continue;
            const auto same = [&](const Use& use) { return use.access.address == access.address; };
            if (!access.writes) {
                if (staleReader_.empty()) staleReader_ = deed.name;
            } else if (std::none_of(changes_.begin(), changes_.end(), same)) {
                changes_.push_back({access, deed.name});
            }
        }
    }

    /// For a deed inside one.
    void admit(const Deed& deed) {
        bool refused = deed.barrier;
        for (const Access& access : deed.accesses) {
            const bool writesOlder = access.writes && access.bytes > 0 && !conflicts(access, made_.back());
            refused = refused || writesOlder || conflicts(access, recorded_);
        }
        if (refused) fail(deed.name, "this acts", onlyOnce);
        for (const Access& access : deed.accesses) inBlocks_.push_back({access, deed.name});
    }

    void noteAllocation(const Access& memory) {
        if (made_.empty()) return;
        made_.back().push_back(memory);
        std::erase_if(inBlocks_, [&](const Use& freed) { return conflict(freed.access, memory); });
    }

    const Watcher* watcher_ = nullptr;
    std::vector<Access> recorded_;
    std::string staleReader_;                // the first deed that read what a node writes
    std::vector<Use> changes_;               // the deeds that wrote what a node touches
    std::vector<std::vector<Access>> made_;  // for each open loop or branch, the memory allocated in it
    std::vector<Use> inBlocks_;              // the deeds since the outermost of them was opened
};

}  // namespace eagle::detail
