// Two more bodies to deploy: one that only moves memory, and an ODE.
#pragma once

#include <eagle/core/Config.h>

namespace bench {

struct AddMultiple {
    EAGLE_HD void operator()(auto& y, const auto& x, const auto& a) const { y += a * x; }
};

struct LorenzSystem {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& rho) const {
        dydt = {10 * (y[1] - y[0]), y[0] * (rho - y[2]) - y[1], y[0] * y[1] - 8.0 / 3 * y[2]};
    }
};

}  // namespace bench
