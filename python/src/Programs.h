// Compiling, loading and describing plugins, as Python sees it.
#pragma once

#include "Common.h"

namespace eagle::python {

void definePrograms(nb::module_& module);

}  // namespace eagle::python
