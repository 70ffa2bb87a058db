// What the derivatives of eagle._gradient need of the library: orders of samples, and the tables of the ODE methods.
#pragma once

#include <nanobind/nanobind.h>

namespace eagle::python {

void defineGradients(nanobind::module_& module);

}  // namespace eagle::python
