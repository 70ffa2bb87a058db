// Records, logs and histories, for the package's classes.
#pragma once

#include "Common.h"

namespace eagle::python {

void defineRecords(nb::module_& module);

}  // namespace eagle::python
