// How a row ends: with a status of its plugin's, or invalid.
#pragma once

#include <eagle/core/Status.h>

#include <array>

namespace eagle::command {

/// That of a row which lacks a value, and so never reaches the plugin. No Status has this code.
inline constexpr auto invalid = static_cast<Status>(127);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)

/// As the output spells it.
inline std::string nameOf(Status status) { return status == invalid ? "invalid" : name(status); }

using StatusCounts = std::array<std::uint64_t, 256>;

/// Tells the rows that ended as their user meant them to from those that did not finish.
struct Goal {
    bool includesStepLimit = false;  ///< as it does if the user has chosen the limit

    EAGLE_INLINE bool isMetBy(Status status) const {
        return status == Status::Done || status == Status::Stopped || status > invalid ||
               (includesStepLimit && status == Status::StepLimit);
    }

    std::uint64_t missesIn(const StatusCounts& counts) const {
        std::uint64_t misses = 0;
        for (std::size_t code = 0; code < counts.size(); ++code)
            misses += isMetBy(static_cast<Status>(code)) ? 0 : counts[code];
        return misses;
    }
};

}  // namespace eagle::command
