// An ODE plugin with a logged schedule and an observer: y' = 1, and y doubles at each of the sample's two times.
#include <eagle/plugin.h>
#include <eagle/plugin/Ode.h>

namespace {

struct Rise {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, auto& dydt, const auto& /*at*/) const { dydt = 1; }
};

struct Times {
    EAGLE_HD auto operator()(const auto& at) const { return at; }
};

struct Double {
    EAGLE_HD void operator()(const auto& /*t*/, auto& y, const auto& /*j*/, const auto& /*at*/) const { y *= 2; }
};

struct BothSigns {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& seen, const auto& /*at*/) const { seen = {y, -y}; }
};

namespace ode = eagle::ode;
using Pair = eagle::Vec<double, 2>;

}  // namespace

EAGLE_ODE_PLUGIN(ode::RungeKutta4{},
                 ode::withObserver<Pair>(ode::logged(ode::withSchedule(Rise{}, Times{}, Double{})), BothSigns{}),
                 eagle::plugin::state<double>("y"), eagle::plugin::inputRow<double, 2>("at"))
