// Refuses a recording whose replay would differ from the same calls on a Device, because some of them acted at once.
#pragma once

#include <eagle/data/detail/EagerObserver.h>
#include <eagle/data/detail/Operation.h>

#include <string>

namespace eagle::detail {

/// The memory of the nodes that one thread has recorded on a pipeline since its last launch, and the eager calls in
/// between.
///
/// Outside a loop, an eager call on that memory is usually the setting up of a launch. It is a mistake only if the
/// recording then goes on, so the later call is refused. Inside a loop or a branch, an eager call may only fill memory
/// that was made there, and read memory that the recording leaves alone.
template <class = void> class ReplayCheck {
public:
    /// `held` itself, or a new one if it is null or another thread's. The thread reports to it for as long as it lives.
    static ReplayCheck& ofThisThread(std::shared_ptr<ReplayCheck>& held) {
        static thread_local Observer observer;
        if (!held || held->observer_ != &observer) {
            held = std::make_shared<ReplayCheck>();
            held->observer_ = &observer;
            observer.each([](const ReplayCheck&) {});
            observer.checks.push_back(held);
        }
        EagerObserver::current = &observer;
        return *held;
    }

    /// Throws if the node would not see, or be seen by, an earlier eager call as a direct call would.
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
                fail(node.name, change.caller,
                     " changed a column of this call after an earlier call was recorded with "
                     "it. That is not recorded, so both calls would start from the new values. Make the change before "
                     "or after the recording, record it too, or give each call its own column");
            }
            for (const Use& use : inBlocks_) {
                if (!access.writes || !conflict(access, use.access)) continue;
                fail(node.name, "it writes what ", use.caller, use.access.writes ? " filled" : " read", onlyOnce);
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
        std::string caller;
    };

    struct Observer final : EagerObserver {
        std::vector<std::weak_ptr<ReplayCheck>> checks;

        ~Observer() { current = nullptr; }

        void see(const EagerCall& call) override {
            each([&](ReplayCheck& replayCheck) {
                replayCheck.made_.empty() ? replayCheck.note(call) : replayCheck.admit(call);
            });
        }

        void seeAllocation(const Access& memory) override {
            each([&](ReplayCheck& replayCheck) { replayCheck.noteAllocation(memory); });
        }

        template <class Visit> void each(const Visit& visit) {
            std::erase_if(checks, [](const auto& weak) { return weak.expired(); });
            if (checks.empty()) current = nullptr;
            for (const auto& weak : checks) {
                if (const auto replayCheck = weak.lock()) visit(*replayCheck);
            }
        }
    };

    static bool conflicts(const Access& access, const std::vector<Access>& others) {
        return std::any_of(others.begin(), others.end(), [&](const Access& other) { return conflict(access, other); });
    }

    /// Remembers an eager call outside any loop or branch.
    void note(const EagerCall& call) {
        for (const Access& access : call.accesses) {
            if (!conflicts(access, recorded_)) continue;
            const auto same = [&](const Use& use) { return use.access.address == access.address; };
            if (!access.writes) {
                if (staleReader_.empty()) staleReader_ = call.name;
            } else if (std::none_of(changes_.begin(), changes_.end(), same)) {
                changes_.push_back({access, call.name});
            }
        }
    }

    /// Refuses an eager call inside a loop or a branch, unless a replay would not miss it.
    void admit(const EagerCall& call) {
        bool refused = call.barrier;
        for (const Access& access : call.accesses) {
            const bool writesOlder = access.writes && access.bytes > 0 && !conflicts(access, made_.back());
            refused = refused || writesOlder || conflicts(access, recorded_);
        }
        if (refused) fail(call.name, "this acts", onlyOnce);
        for (const Access& access : call.accesses) inBlocks_.push_back({access, call.name});
    }

    void noteAllocation(const Access& memory) {
        if (made_.empty()) return;
        made_.back().push_back(memory);
        std::erase_if(inBlocks_, [&](const Use& freed) { return conflict(freed.access, memory); });
    }

    const Observer* observer_ = nullptr;
    std::vector<Access> recorded_;
    std::string staleReader_;                // the first eager call that read what a node writes
    std::vector<Use> changes_;               // the eager calls that wrote what a node touches
    std::vector<std::vector<Access>> made_;  // for each open loop or branch, the memory allocated in it
    std::vector<Use> inBlocks_;              // the eager calls since the outermost of them was opened
};

}  // namespace eagle::detail
