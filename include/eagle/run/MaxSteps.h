// A limit on steps that knows whether the user chose it.
#pragma once

#include <cstdint>

namespace eagle {

/// A limit on steps, which is set and read as a number. To reach a limit that was set is a status. To reach the default
/// is an error, since a caller who has not thought of the limit will not look for that status.
class MaxSteps {
public:
    /// The limit when none is set.
    static constexpr std::int64_t byDefault = 1'000'000;

    /// The default limit.
    constexpr MaxSteps() = default;
    /// A limit that the caller has chosen.
    constexpr MaxSteps(std::int64_t steps) : steps_(steps), isChosen_(true) {}

    /// The limit, as a number.
    constexpr operator std::int64_t() const { return steps_; }
    /// Whether the limit was set.
    constexpr bool isChosen() const { return isChosen_; }

    /// Raises the limit. After any of these four operators, it counts as set.
    constexpr MaxSteps& operator+=(std::int64_t more) { return *this = steps_ + more; }
    /// Lowers the limit.
    constexpr MaxSteps& operator-=(std::int64_t fewer) { return *this = steps_ - fewer; }
    /// Multiplies the limit.
    constexpr MaxSteps& operator*=(std::int64_t factor) { return *this = steps_ * factor; }
    /// Divides the limit.
    constexpr MaxSteps& operator/=(std::int64_t divisor) { return *this = steps_ / divisor; }

private:
    std::int64_t steps_ = byDefault;
    bool isChosen_ = false;
};

}  // namespace eagle
