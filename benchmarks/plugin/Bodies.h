// More bodies to deploy: one that only moves memory, a random walk, and an ODE.
#pragma once

#include <aether/aether.h>

namespace bench {

struct AddMultiple {
    EAGLE_HD void operator()(auto& y, const auto& x, const auto& a) const { y += a * x; }
};

/// Until it leaves [-10, 10]; each step is counted on its side of zero.
struct Wander {
    EAGLE_HD auto operator()(auto& x, auto& random, auto& sides) const {
        x += random.normal();
        sides.add(aether::convert<int>(x > 0), 1.0);
        return aether::abs(x) > 10;
    }
};

struct LorenzSystem {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& rho) const {
        dydt = {10 * (y[1] - y[0]), y[0] * (rho - y[2]) - y[1], y[0] * y[1] - 8.0 / 3 * y[2]};
    }
};

}  // namespace bench
