// Deployed kernels: declaring one, and loading one. An ODE is declared with <eagle/plugin/Ode.h>.
#pragma once

#include <eagle/plugin/Declare.h>

#ifndef EAGLE_DEPLOYED
#include <eagle/plugin/Plugin.h>
#endif
