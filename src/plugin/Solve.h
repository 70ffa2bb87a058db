// Makes an ODE plugin's program a solve.
#pragma once

#include <eagle/plugin/Plugin.h>

#include "Submit.h"

namespace eagle::plugin::detail {

/// The invocation has the slots of the columns.
AnySolution submitSolve(Binder& binder, Invocation invocation, const ode::Options& options);

/// Converts the final times of a plugin of abi 1, after its solve.
Buffer asDoubles(const Target& target, const Buffer& floats);

}  // namespace eagle::plugin::detail
