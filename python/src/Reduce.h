// Reductions of arrays whose type is known only at run time.
#pragma once

#include "Common.h"

namespace eagle::python {

/// One value for each component. `op` is "sum", "argmin" and so on. `into` is null, or an earlier result of the same
/// reduction, which is renewed.
Values reduce(const Target& target, const std::optional<detail::Only>& only, std::string_view op, unsigned ddof,
              const Values& column, const Values* into);

}  // namespace eagle::python
