// Makes an ODE system and its method a plugin.
#pragma once

#include <eagle/ode/DormandPrince853.h>
#include <eagle/ode/Fehlberg78.h>
#include <eagle/ode/Rodas5P.h>
#include <eagle/ode/Rosenbrock43.h>
#include <eagle/ode/RungeKutta4.h>
#include <eagle/ode/Tsitouras54.h>
#include <eagle/ode/WithEvent.h>
#include <eagle/ode/WithObserver.h>
#include <eagle/ode/WithSchedule.h>
#include <eagle/ode/WithStop.h>
#include <eagle/ode/WithSwitchTimes.h>
#include <eagle/plugin/Declare.h>
#include <eagle/plugin/detail/OdeProgram.h>

namespace eagle::plugin {

/// Stands for ode::EulerMaruyama in a plugin, which gains a random column of this name, before the others.
template <Generator G = Generator::Philox, class Noise>
EAGLE_HD constexpr detail::NoisyMethod<Noise, G> eulerMaruyama(const Noise& noise, const char* name = "noise") {
    return {{noise}, name};
}

}  // namespace eagle::plugin

#undef EAGLE_ODE_PLUGIN

/// Declares an ODE plugin by a method and a system, as values; the state column, of floats or doubles; and then the
/// system's input, input row, parameter, table and index columns.
#define EAGLE_ODE_PLUGIN(...) EAGLE_DEPLOY(::eagle::plugin::detail::declareOde<false>(__VA_ARGS__))

/// For traced code alone, whose caller gives all samples one span and no output times. It compiles sooner.
#define EAGLE_PLAIN_ODE_PLUGIN(...) EAGLE_DEPLOY(::eagle::plugin::detail::declareOde<true>(__VA_ARGS__))
