// Carries an exception from a host callback to the thread that waits for it.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace eagle::cuda::detail {

/// Where a callback's exception goes. A launcher has one for all its host nodes; any other callback has its own.
struct Mailbox {
    Mailbox(const void* streamIdentity, bool belongsToLauncher)
        : stream(streamIdentity), ofLauncher(belongsToLauncher) {}

    std::atomic<const void*> stream;
    const bool ofLauncher;
};

/// The exceptions that no wait has rethrown yet: the first of each mailbox, oldest first.
class Failures {
public:
    /// Never destroyed, since callbacks may run while the program exits.
    static Failures& pending() {
        static auto* const failures = new Failures;
        return *failures;
    }

    void post(const std::shared_ptr<Mailbox>& mailbox, std::exception_ptr error) {
        const std::lock_guard lock(mutex_);
        for (const Entry& entry : entries_) {
            if (entry.mailbox == mailbox) return;
        }
        entries_.push_back({mailbox, std::move(error)});
    }

    /// Empties the chosen mailboxes, and returns the oldest of their exceptions, or null.
    std::exception_ptr take(auto chosen) {
        std::exception_ptr first;
        const std::lock_guard lock(mutex_);
        std::erase_if(entries_, [&](const Entry& entry) {
            if (!chosen(*entry.mailbox)) return false;
            if (!first) first = entry.error;
            return true;
        });
        return first;
    }

    void rethrow(auto chosen) {
        if (const std::exception_ptr error = take(chosen)) std::rethrow_exception(error);
    }

private:
    struct Entry {
        std::shared_ptr<Mailbox> mailbox;
        std::exception_ptr error;
    };

    std::mutex mutex_;
    std::vector<Entry> entries_;
};

}  // namespace eagle::cuda::detail
