// Deals out work that is thought to be small to the calling thread alone, for as long as the clock agrees.
#pragma once

#include <eagle/cpu/detail/Cost.h>
#include <eagle/cpu/detail/Range.h>

namespace eagle::cpu::detail {

class SerialStart {
public:
    /// The work began at `start`, and may take `allowed`.
    SerialStart(Range range, std::size_t chunk, Cost& cost, Nanoseconds start, Nanoseconds allowed)
        : all_(range),
          next_(range.begin),
          nextLook_(range.begin + chunk),
          chunk_(chunk),
          cost_(cost),
          start_(start),
          lastLook_(start),
          allowed_(allowed) {}

    /// The next chunk; empty once all are taken, or the rest deserves a team.
    Range claim() {
        if (next_ >= nextLook_ && next_ < all_.end && !gaveUp_) look();
        if (gaveUp_) return {};
        const std::size_t begin = next_;
        next_ = std::min(begin + chunk_, all_.end);
        return {begin, next_};
    }

    /// Records the time taken, and returns what is left for a team.
    Range finish() {
        const std::size_t done = next_ - all_.begin;
        if (gaveUp_ || next_ == all_.end) cost_.noteAlone(done, all_.size(), now() - start_, allowed_);
        return gaveUp_ ? Range{next_, all_.end} : Range{};
    }

private:
    static constexpr std::size_t looks = 8;  // once under way; each costs 25 ns

    void look() {
        const Nanoseconds time = now();
        pause_ = std::max(pause_, time - lastLook_);
        lastLook_ = time;
        const std::size_t done = next_ - all_.begin;
        const auto spent = static_cast<double>(time - start_ - (cost_.excuses(pause_) ? pause_ : 0));
        gaveUp_ = spent > allowed_ && spent / done * (all_.end - next_) > allowed_;
        nextLook_ = next_ + std::min(done, all_.size() / looks);
    }

    Range all_;
    std::size_t next_;
    std::size_t nextLook_;
    std::size_t chunk_;
    Cost& cost_;
    Nanoseconds start_;
    Nanoseconds lastLook_;
    Nanoseconds allowed_;
    Nanoseconds pause_ = 0;  // the longest time between two looks
    bool gaveUp_ = false;
};

}  // namespace eagle::cpu::detail
