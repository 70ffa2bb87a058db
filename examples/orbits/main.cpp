// Follows every asteroid and comet of a catalogue under the pull of the Sun and Jupiter, on a GPU or on CPU SIMD.
#include <eagle/eagle.h>

#include <chrono>
#include <iostream>
#include <optional>
#include <vector>

#include "Catalogue.h"
#include "Options.h"
#include "Results.h"
#include "SolarSystem.h"

namespace orbits {
namespace {

constexpr eagle::Status HitSun = eagle::userStatus(0);
constexpr eagle::Status Escaped = eagle::userStatus(1);

// The equations of motion of one object. The parameters hold numbers on a GPU, and packets of objects on a CPU.
// y is the object's position and velocity, then Jupiter's position. Carrying Jupiter along is cheaper than a sine and
// a cosine, and Fehlberg's method takes fewer steps on a system that does not depend on t.
struct Gravity {
    double rate = jupiterRate();

    EAGLE_HD static auto pullOf(double gm, const auto& offset) {
        const auto inverse = eagle::rsqrt(dot(offset, offset));
        return offset * (-gm * inverse * inverse * inverse);
    }

    EAGLE_HD void operator()(const auto& /*t*/, const auto& y, auto& dydt) const {
        const auto& px = y[6];
        const auto& py = y[7];
        const auto pull =
            pullOf(sunGm, aether::Vec{y[0], y[1], y[2]}) + pullOf(jupiterGm, aether::Vec{y[0] - px, y[1] - py, y[2]});

        // Jupiter also pulls on the Sun, which is the origin.
        constexpr double onSun = jupiterGm / (jupiterDistance * jupiterDistance * jupiterDistance);
        dydt =
            aether::Vec{y[3], y[4], y[5], pull[0] - onSun * px, pull[1] - onSun * py, pull[2], -rate * py, rate * px};
    }
};

// Says after each step whether an object goes on.
struct Bounds {
    EAGLE_HD auto operator()(const auto& /*t*/, const auto& y) const {
        const auto squared = y[0] * y[0] + y[1] * y[1] + y[2] * y[2];
        return eagle::select(squared < sunRadius * sunRadius, HitSun,
                             eagle::select(squared > escapeRadius * escapeRadius, Escaped, eagle::Status::Running));
    }
};

std::string nameOf(eagle::Status status) {
    if (status == HitSun) return "sun";
    if (status == Escaped) return "escaped";
    return eagle::name(status);
}

// Moves every valid object on from its own epoch, and returns the seconds that the solver took.
double follow(const eagle::Device& device, std::vector<Object>& objects, double days, double tolerance) {
    using Sample = aether::Vec<double, 8>;

    // One sample for each object, except those that are out of bounds before their first step.
    std::vector<Object*> moving;
    std::vector<Sample> starts;
    for (Object& object : objects) {
        if (!object.valid) continue;
        const State& s = object.state;
        const auto [px, py] = jupiterPosition(object.epoch);
        const Sample start{s[0], s[1], s[2], s[3], s[4], s[5], px, py};
        const eagle::Status status = Bounds{}(0.0, start);
        if (status == eagle::Status::Running) {
            moving.push_back(&object);
            starts.push_back(start);
        } else {
            object.status = nameOf(status);
        }
    }
    eagle::Array<Sample> y(device, starts);

    const auto began = std::chrono::steady_clock::now();
    const auto solution = eagle::ode::solve(device, eagle::ode::Fehlberg78{}, eagle::ode::withStop(Gravity{}, Bounds{}),
                                            {.from = 0, .to = days, .relTol = tolerance, .absTol = tolerance}, y);
    device.synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;

    const auto end = y.download();
    const auto status = solution.status.download();
    const auto time = solution.time.download();
    const auto steps = solution.steps.download();
    for (std::size_t k = 0; k < moving.size(); ++k) {
        moving[k]->state = {end[k][0], end[k][1], end[k][2], end[k][3], end[k][4], end[k][5]};
        moving[k]->status = nameOf(status[k]);
        moving[k]->days = time[k];
        moving[k]->steps = steps[k];
    }
    return elapsed.count();
}

void run(const Options& options) {
    constexpr std::size_t generatedCount = 20'000;

    // A missing GPU or a path that cannot be written shows up now, not after the run.
    const eagle::Device device = options.device ? eagle::Device::named(*options.device) : eagle::Device::best();
    std::optional<eagle::io::TableWriter> results;
    if (options.output) results = openResults(*options.output);

    std::ostream& out = options.output == "-" || options.output == "/dev/stdout" ? std::cerr : std::cout;
    if (!options.catalogue) out << "No catalogue given: generating a population of asteroids and comets.\n";
    auto objects =
        options.catalogue ? readCatalogue(*options.catalogue, std::cerr) : generatePopulation(generatedCount);
    out << "device: " << device.description() << '\n'
        << "rows: " << objects.size() << ", for " << options.years << " years\n"
        << std::flush;

    const double seconds = follow(device, objects, options.years * year, options.tolerance);
    if (results) writeResults(*results, objects);
    printSummary(out, objects, seconds);
    if (!results) out << "Add --output FILE to keep the final positions and velocities.\n";
}

}  // namespace
}  // namespace orbits

int main(int argc, char** argv) {
    try {
        orbits::run(orbits::parseOptions(argc, argv));
    } catch (const std::exception& error) {
        std::cerr << "orbits: " << error.what() << '\n';
        return 1;
    }
}
