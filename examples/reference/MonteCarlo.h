// Random streams, tallies and an interpolant.
#pragma once

#include <eagle/eagle.h>

#include <iostream>

namespace reference::monteCarlo {

// begin: fly
// A particle flies on until it is absorbed, or leaves the last of four cells.
struct Fly {
    EAGLE_HD auto operator()(auto& x, auto& random, auto& deposits) const {
        x += random.exponential();
        const auto inside = x < 4.0;
        const auto absorbed = inside && random.uniform(inside) < 0.3;
        deposits.add(eagle::convert<int>(x), 1.0, absorbed);
        return absorbed || !inside;
    }
};
// end: fly

// begin: field
// Each source emits a random number of particles, at a rate that depends on where it is.
struct Emit {
    EAGLE_HD void operator()(auto& random, const auto& rate, auto& counts) const {
        const auto place = random.template uniforms<2>();
        counts.addAt(place, random.poisson(rate(place[0])));
    }
};
// end: field

inline void run(const eagle::Device& device) {
    // begin: fly
    const eagle::Random random(device, 10'000, /*seed=*/1);
    const eagle::Tally deposits(device, /*bins=*/4, {.resolution = 1e-6, .batches = 50});
    eagle::runUntilDone(device, Fly{}, {}, eagle::local(0.0), random, deposits);
    const eagle::TallyResult result = deposits.download();
    std::cout << result.total[0] << " +- " << result.standardError[0] << '\n';
    // end: fly

    // begin: field
    const std::vector<double> halves{0, 0.5, 1};
    const eagle::Interpolant<1> rate(device, {halves}, {0, 8, 8});
    const eagle::Tally counts(device, {halves, halves});
    eagle::forEach(device, Emit{}, eagle::XoshiroRandom(device, 10'000, /*seed=*/1), rate, counts);
    for (const double total : counts.download().total) std::cout << total << '\n';
    // end: field
}

}  // namespace reference::monteCarlo
