// Why a sample ended, or that it has not.
#pragma once

#include <eagle/core/Config.h>

#ifdef EAGLE_HOSTED
#include <eagle/core/Error.h>

#include <ostream>
#include <string>
#endif

namespace eagle {

/// Why a sample ended, or that it has not. The values are fixed, since statuses are stored and passed between programs.
enum class Status : stl::uint8_t {
    Running = 0,        ///< From a body, it asks for another step. In an outcome, the call did not cover the sample.
    Done = 1,           ///< The sample finished, also if that was on the last step allowed.
    StepLimit = 2,      ///< The sample was still running after `maxSteps`.
    NonFinite = 3,      ///< An ODE met a NaN or an infinity that no shorter step avoids.
    StepTooSmall = 4,   ///< An ODE's step or tolerance fell to the size of rounding errors, or its events piled up.
    Stopped = 5,        ///< An event, a schedule or a stop rule ended the sample early.
    Cancelled = 6,      ///< Progress::cancel was called before the sample ended.
    SlopeJumped = 7,    ///< An ODE's next step has a jump in the slope that would spoil the derivatives.
    Chattering = 8,     ///< An ODE crossed a switch endlessly.
    Inconsistent = 9,   ///< An ODE's constraints cannot be met.
    WrongPattern = 10,  ///< The stated pattern of an ODE's sparse matrix is wrong.
};

namespace detail {
inline constexpr int userStatuses = 128;
}

/// A reason of the user's own, for k from 0 to 127. Any other k throws on the host, and traps on a GPU.
EAGLE_HD constexpr Status userStatus(int k) {
    if (k < 0 || k >= detail::userStatuses) {
#ifdef __CUDA_ARCH__
        __trap();
#elif defined(EAGLE_HOSTED)
        detail::fail("userStatus", k, " is not between 0 and 127");
#else
        __builtin_trap();
#endif
    }
    return static_cast<Status>(detail::userStatuses + k);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
}

#ifdef EAGLE_HOSTED

/// The status in words: "done", "step-limit" and so on, or "user-3" for `userStatus(3)`.
inline std::string name(Status status) {
    switch (status) {
        case Status::Running:
            return "running";
        case Status::Done:
            return "done";
        case Status::StepLimit:
            return "step-limit";
        case Status::NonFinite:
            return "non-finite";
        case Status::StepTooSmall:
            return "step-too-small";
        case Status::Stopped:
            return "stopped";
        case Status::Cancelled:
            return "cancelled";
        case Status::SlopeJumped:
            return "slope-jumped";
        case Status::Chattering:
            return "chattering";
        case Status::Inconsistent:
            return "inconsistent";
        case Status::WrongPattern:
            return "wrong-pattern";
    }
    const int code = static_cast<int>(status);
    return code >= detail::userStatuses ? detail::text("user-", code - detail::userStatuses)
                                        : detail::text("unknown-", code);
}

/// Prints the status's name.
inline std::ostream& operator<<(std::ostream& out, Status status) { return out << name(status); }

#endif

}  // namespace eagle
