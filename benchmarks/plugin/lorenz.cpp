#include <eagle/plugin/Ode.h>

#include "Bodies.h"

EAGLE_ODE_PLUGIN(eagle::ode::Tsitouras54{}, bench::LorenzSystem{}, eagle::plugin::state<eagle::Vec<double, 3>>("y"),
                 eagle::plugin::input<double>("rho"))
