// An ODE plugin with noise, a fixed step and a plain float for its state: dy = dt + sigma dW.
#include <eagle/plugin/Ode.h>

namespace {

struct Drift {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, auto& dydt, const auto& /*sigma*/) const {
        dydt = 1;
    }
};

struct Kick {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& /*y*/, const auto& dW, auto& dy, const auto& sigma) const {
        dy = sigma * dW;
    }
};

}  // namespace

EAGLE_ODE_PLUGIN(eagle::plugin::eulerMaruyama(Kick{}), Drift{}, eagle::plugin::state<float>("y"),
                 eagle::plugin::parameter<float>("sigma"))
