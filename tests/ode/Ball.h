// A bouncing ball, for any type of number.
#pragma once

#include "ode/Methods.h"

namespace odetest {

/// The state is height, speed, and a clock that gives the time of a stop its derivatives.
struct Fall {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& gravity,
                             const auto& /*e*/) const {
        dydt = {y[1], -gravity, 1};
    }
};

struct Height {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto&... /*columns*/) const { return y[0]; }
};

struct Bounce {
    EAGLE_HD auto operator()(const auto& /*t*/, auto& y, const auto& /*gravity*/, const auto& e) const {
        y[1] *= -e;
        return eagle::select(e > 0, Status::Running, Status::Stopped);
    }
};

inline auto ball() { return ode::withEvent(Fall{}, Height{}, ode::Crossing::Falling, Bounce{}); }

}  // namespace odetest
