// Lets a trivially copyable view tell whether its owner is still there.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

namespace eagle::cuda::detail {

/// A member of the owner. It holds a counter that rises when the owner goes. Counters are used again and never freed,
/// so a view can read one at any time.
class Lifetime : eagle::detail::Pinned {
    struct Counter {
        std::atomic<std::uint64_t> deaths = 0;
        Counter* nextFree = nullptr;
    };

public:
    struct Token {
        const Counter* counter = nullptr;
        std::uint64_t deaths = 0;

        bool alive() const { return counter != nullptr && counter->deaths == deaths; }
    };

    Lifetime() {
        const std::lock_guard lock(mutex_);
        counter_ = free_ != nullptr ? free_ : new Counter;
        free_ = counter_->nextFree;
    }

    ~Lifetime() {
        const std::lock_guard lock(mutex_);
        ++counter_->deaths;
        counter_->nextFree = std::exchange(free_, counter_);
    }

    Token token() const { return {counter_, counter_->deaths}; }

private:
    static inline std::mutex mutex_;
    static inline Counter* free_ = nullptr;

    Counter* counter_;
};

}  // namespace eagle::cuda::detail
