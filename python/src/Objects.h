// The library's handles, as Python sees them.
#pragma once

#include "Common.h"

namespace eagle::python {

void defineObjects(nb::module_& module);

}  // namespace eagle::python
