// Follows every asteroid and comet of a catalogue under the pull of the Sun and Jupiter, on a GPU or on CPU SIMD.
#include <eagle/eagle.h>

#include <chrono>
#include <iostream>
#include <optional>
#include <vector>

#include "Catalogue.h"
#include "Model.h"
#include "Options.h"
#include "Results.h"
#include "SolarSystem.h"

namespace orbits {
namespace {

std::string nameOf(eagle::Status status) {
    if (status == HitSun) return "sun";
    if (status == Escaped) return "escaped";
    return eagle::name(status);
}

// Moves every valid object on from its own epoch, and returns the seconds that the solver took.
double follow(const eagle::Device& device, std::vector<Object>& objects, double days, double tolerance) {
    // One sample for each object, except those that are out of bounds before their first step.
    std::vector<Object*> moving;
    std::vector<Sample> starts;
    for (Object& object : objects) {
        if (!object.valid) continue;
        const Sample start = sampleOf(object);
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
    auto objects = options.catalogue ? readCatalogue(*options.catalogue, std::cerr, options.reading)
                                     : generatePopulation(generatedCount);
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
