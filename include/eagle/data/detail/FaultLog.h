// Who is told of a fault in queued work. It needs no GPU, so every machine tests it.
#pragma once

#include <eagle/data/detail/Operation.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace eagle::detail {

/// The fault slots of a device whose calls return before their work is done. Each thread's direct calls share a slot,
/// and each recorded call has its own, which belongs to the thread that last launched it.
///
/// A fault goes to the next wait of its slot's thread. That thread may never wait, so another hears of the fault too
/// if it reads what the slot's calls wrote, or if it is the next to wait after that thread has ended.
template <class = void> class FaultLog {
public:
    /// A slot for a call of this thread's. Its holder keeps it until the work has been waited for. If none is free,
    /// `grow()` returns some new ones, which are clear.
    template <class Grow> std::shared_ptr<const FaultSlot> slotFor(bool recorded, const Grow& grow) {
        const std::lock_guard lock(mutex_);
        for (const auto& entry : entries_) {
            if (!recorded && !entry->recorded && entry->isMine()) return entry;
        }
        auto k = static_cast<std::size_t>(std::ranges::find_if(entries_, isFree) - entries_.begin());
        if (k == entries_.size()) {
            for (const FaultSlot& slot : grow()) entries_.push_back(std::make_shared<Entry>(slot));
        }
        Entry& entry = *entries_[k];
        std::erase_if(written_, [&](const auto& each) { return each.second.by == &entry; });
        entry.recorded = recorded;
        entry.thread = thisThread();
        return entries_[k];
    }

    /// This thread is about to queue an operation that has one of these slots.
    void answerFor(const Operation& operation) {
        const std::lock_guard lock(mutex_);
        auto& entry = const_cast<Entry&>(static_cast<const Entry&>(*operation.faults));
        if (!entry.isMine()) entry.thread = thisThread();
        for (const Access& access : operation.accesses) {
            if (access.writes) written_[numberOf(access.address)] = {access.bytes, &entry};
        }
    }

    /// The memory has been freed.
    void forget(const void* memory, std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        written_.erase(written_.lower_bound(numberOf(memory)), written_.lower_bound(numberOf(memory) + bytes));
    }

    /// Whether this thread's calls have raised a fault so far.
    bool hasFault() {
        const std::lock_guard lock(mutex_);
        return std::ranges::any_of(
            entries_, [](const auto& entry) { return entry->isMine() && (entry->error || entry->isRaised()); });
    }

    /// Called after a wait, in which this thread may have read some memory. Returns the error that it is to throw.
    /// `reopen(slot)` clears a slot's `taken`, ahead of any later work.
    template <class Reopen>
    std::optional<FaultError> afterWait(const void* read, std::size_t bytes, const Reopen& reopen) {
        const std::lock_guard lock(mutex_);
        bool any = false;
        for (const auto& entry : entries_) {
            if (entry->collect()) reopen(*entry);
            any = any || entry->error;
        }
        // A recorded call writes the same memory each time, and its replay must not allocate.
        std::erase_if(written_, [](const auto& each) { return each.second.by->isMine() && !each.second.by->recorded; });
        if (!any) return std::nullopt;

        std::optional<FaultError> own;
        for (const auto& entry : entries_) {
            if (!entry->error || !entry->isMine()) continue;
            if (!own) own = entry->error;
            entry->error.reset();
        }
        if (own) return own;
        for (const auto& [start, write] : written_) {
            const bool isRead = bytes > 0 && start < numberOf(read) + bytes && numberOf(read) < start + write.bytes;
            if (isRead && write.by->error && !std::exchange(write.by->heard, true)) return write.by->error;
        }
        for (const auto& entry : entries_) {
            if (!entry->error || !entry->thread.expired()) continue;
            if (auto error = std::exchange(entry->error, std::nullopt); !entry->heard) return error;
        }
        return std::nullopt;
    }

    /// The errors of which nobody has been told, once all work has ended.
    std::vector<FaultError> unheard() {
        std::vector<FaultError> errors;
        for (const auto& entry : entries_) {
            entry->collect();
            if (entry->error && !entry->heard) errors.push_back(*entry->error);
        }
        return errors;
    }

private:
    using Token = std::shared_ptr<const char>;

    /// It expires when the thread ends, whereas a std::thread::id would pass to a later thread. It is empty for the
    /// destructors that run after that, whose faults are anybody's.
    static const Token& thisThread() {
        static const Token& none = *new Token;
        thread_local const Token* current = nullptr;
        struct Owner : Pinned {
            Token token = std::make_shared<const char>();
            Owner() { current = &token; }
            ~Owner() { current = &none; }
        };
        if (current == nullptr) thread_local const Owner owner;
        return *current;
    }

    struct Entry : FaultSlot {
        explicit Entry(const FaultSlot& slot) : FaultSlot(slot) {}

        bool isMine() const { return !thread.owner_before(thisThread()) && !thisThread().owner_before(thread); }
        bool isRaised() const { return __atomic_load_n(&record->operation, __ATOMIC_ACQUIRE) != nullptr; }

        /// Whichever thread waits does this, since the names to which a record points are released by any wait.
        bool collect() {
            if (!isRaised()) return false;
            const Fault fault = std::exchange(*record, {});
            if (!error || heard) error.emplace(fault);
            heard = false;
            return true;
        }

        std::weak_ptr<const char> thread;
        bool recorded = false;
        std::optional<FaultError> error;
        bool heard = false;  // by another thread, which read the results
    };

    struct Write {
        std::size_t bytes;
        Entry* by;
    };

    static bool isFree(const std::shared_ptr<Entry>& entry) {
        return entry.use_count() == 1 && (entry->recorded || entry->thread.expired()) && !entry->error &&
               !entry->isRaised();
    }

    static std::uintptr_t numberOf(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

    std::mutex mutex_;
    std::vector<std::shared_ptr<Entry>> entries_;
    std::map<std::uintptr_t, Write> written_;  // by address: by recorded calls, and since each thread's last wait
};

}  // namespace eagle::detail
