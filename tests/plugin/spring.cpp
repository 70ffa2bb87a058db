// An ODE plugin: y'' = -omega^2 y, which stops where y falls through `wall`.
#include <eagle/plugin.h>
#include <eagle/plugin/Ode.h>

namespace {

struct Spring {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& omega,
                             const auto& /*wall*/) const {
        dydt = {y[1], -omega * omega * y[0]};
    }
};

struct Gap {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto& /*omega*/, const auto& wall) const {
        return y[0] - wall;
    }
};

}  // namespace

EAGLE_ODE_PLUGIN(eagle::ode::Tsitouras54{}, eagle::ode::withEvent(Spring{}, Gap{}, eagle::ode::Crossing::Falling),
                 eagle::plugin::state<eagle::Vec<double, 2>>("y"), eagle::plugin::input<double>("omega"),
                 eagle::plugin::parameter<double>("wall", -1e9))
