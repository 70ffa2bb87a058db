// One call from Python: its keywords, and the work that it runs or records.
#pragma once

#include "Common.h"

namespace eagle::python {

void defineCall(nb::module_& module);

}  // namespace eagle::python
