// Random streams, tallies and interpolants, as Python sees them.
#pragma once

#include "Common.h"

namespace eagle::python {

void defineMonteCarlo(nb::module_& module);

}  // namespace eagle::python
