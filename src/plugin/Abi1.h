// What the loader does in the place of a stored plugin of abi 1. docs/plugin-format.md lists the differences.
#pragma once

#include <eagle/ode/Options.h>

#include "Code.h"

namespace eagle::plugin::detail::abi1 {

/// Its kernels take a shorter call, and do not raise the default step limit's fault.
void adapt(Program& program, const Device& gpu, bool once);

/// Its solver needs a span that its times can resolve, and takes the largest step only as a length.
void adapt(EagleSolveSlot& slot, const Code& code, const ode::Options& options);

/// Converts its final times, after a solve in floats.
eagle::detail::Buffer asDoubles(const Target& target, const eagle::detail::Buffer& floats);

}  // namespace eagle::plugin::detail::abi1
