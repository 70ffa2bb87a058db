// Solves with saved output, an event, a stop rule and noise.
#pragma once

#include <eagle/eagle.h>

#include "Print.h"

namespace reference::ode {

// begin: solve
struct Pendulum {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& length) const {
        dydt[0] = y[1];
        dydt[1] = -9.81 / length * eagle::sin(y[0]);
    }
};
// end: solve

// begin: event
struct Angle {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto& /*length*/) const { return y[0]; }
};
// end: event

// begin: stop
struct OverTheTop {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto& /*length*/) const {
        return eagle::select(eagle::abs(y[0]) > 3.14, eagle::userStatus(0), eagle::Status::Running);
    }
};
// end: stop

// begin: noise
struct Growth {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const { dydt = 0.05 * y; }
};

struct Volatility {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, const auto& dW, auto& dy) const { dy = 0.2 * y * dW; }
};
// end: noise

inline void run(const eagle::Device& device) {
    std::cout.precision(4);
    // begin: solve
    const eagle::Array<eagle::Vec<double, 2>> y(device, {{1, 0}, {1, 0}});
    const eagle::Array<double> length(device, {1.0, 2.0});
    const auto solution = eagle::ode::solve(device, eagle::ode::Tsitouras54{}, Pendulum{},
                                            {.to = 20, .relTol = 1e-8, .saveAt = {5, 10}}, y, eagle::in(length));
    for (const auto& halfway : solution.saved(1).download()) std::cout << halfway[0] << '\n';
    // end: solve

    // begin: event
    const auto toTheBottom = eagle::ode::withEvent(Pendulum{}, Angle{}, eagle::ode::Crossing::Falling);
    // end: event
    // begin: stop
    const auto capped = eagle::ode::withStop(toTheBottom, OverTheTop{});
    y.upload({{1, 0}, {1, 20}});
    print(eagle::ode::solve(device, eagle::ode::Tsitouras54{}, capped, {.to = 20}, y, eagle::in(length)).status);
    // end: stop

    // begin: noise
    const eagle::Array<double> price(device, {100.0, 100.0});
    const eagle::ode::EulerMaruyama method(Volatility{}, eagle::Random(device, price.size(), /*seed=*/1));
    print(eagle::ode::solve(device, method, Growth{}, {.to = 1, .step = 1e-3}, price).status);
    // end: noise
    print(price);
}

}  // namespace reference::ode
