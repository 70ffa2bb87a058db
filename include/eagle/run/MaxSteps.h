// A limit on steps that knows whether the user chose it.
#pragma once

#include <cstdint>

namespace eagle {

/// It is set and read as a number. To reach a limit that was set is a status. To reach the default is an error, since a
/// caller who has not thought of the limit will not look for that status.
class MaxSteps {
public:
    static constexpr std::int64_t byDefault = 1'000'000;

    constexpr MaxSteps() = default;
    constexpr MaxSteps(std::int64_t steps) : steps_(steps), isChosen_(true) {}

    constexpr operator std::int64_t() const { return steps_; }
    constexpr bool isChosen() const { return isChosen_; }

    constexpr MaxSteps& operator+=(std::int64_t more) { return *this = steps_ + more; }
    constexpr MaxSteps& operator-=(std::int64_t fewer) { return *this = steps_ - fewer; }
    constexpr MaxSteps& operator*=(std::int64_t factor) { return *this = steps_ * factor; }
    constexpr MaxSteps& operator/=(std::int64_t divisor) { return *this = steps_ / divisor; }

private:
    std::int64_t steps_ = byDefault;
    bool isChosen_ = false;
};

}  // namespace eagle
