// Records, a stack and a row, and an ODE's logs and schedules.
#pragma once

#include <eagle/eagle.h>

#include "Print.h"

namespace reference::records {

// begin: records
struct Hailstone {
    EAGLE_HD auto operator()(auto& n, auto& peaks) const {
        const auto odd = n % 2 == 1;
        n = eagle::select(odd, 3 * n + 1, n / 2);
        peaks.add(n, odd);
        return n == 1;
    }
};
// end: records

// begin: stack
// A particle splits in two for as long as it has the energy.
struct Cascade {
    EAGLE_HD auto operator()(auto& energy, auto& particles, auto& later) const {
        const auto splits = energy > 1;
        later.push(energy / 2, splits);
        particles += eagle::convert<int>(!splits);
        const auto done = later.empty();
        energy = eagle::select(splits, energy / 2, later.pop(!splits && !done));
        return done;
    }
};
// end: stack

// begin: schedule
struct Clearance {
    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt, const auto& /*times*/) const {
        dydt = -0.1 * y;
    }
};

struct Times {
    EAGLE_HD auto operator()(const auto& times) const { return times; }
};

struct Dose {
    EAGLE_HD void operator()(const auto& /*t*/, auto& y, const auto& /*j*/, const auto& /*times*/) const { y += 100; }
};
// end: schedule

// begin: log
struct Level {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y, const auto& /*times*/) const { return y - 50; }
};
// end: log

inline void run(const eagle::Device& device) {
    // begin: records
    const eagle::Array<int> n(device, {7, 8, 3});
    const eagle::Records<int> peaks(device, n.size(), /*capacity=*/7);
    eagle::runUntilDone(device, Hailstone{}, {}, n, peaks);
    print(peaks.values());
    print(peaks.offsets());
    // end: records

    // begin: stack
    const eagle::Array<double> energy(device, {1, 5, 1000});
    const eagle::Array<int> particles(device, 3);
    eagle::runUntilDone(device, Cascade{}, {}, energy, particles, eagle::stack<double>(/*depth=*/10));
    print(particles);
    // end: stack

    // begin: schedule
    const eagle::Array<eagle::Vec<double, 2>> times(device, {{0, 12}, {6, NAN}});
    const auto dosed = eagle::ode::withSchedule(Clearance{}, Times{}, Dose{});
    // end: schedule

    // begin: log
    const auto system = eagle::ode::withLog(dosed, Level{}, eagle::ode::Crossing::Falling);
    const eagle::Array<double> y(device, 2);
    const auto solution = eagle::ode::solve(device, eagle::ode::Tsitouras54{}, system, {.to = 24}, y, eagle::in(times));
    for (const double time : solution.logs[0].download().times) std::cout << time << '\n';
    // end: log
}

}  // namespace reference::records
