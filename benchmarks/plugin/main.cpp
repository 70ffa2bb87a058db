// Each body as a plugin, beside the same body compiled in.
#include <eagle/plugin.h>

#include "../Report.h"
#include "../Timing.h"
#include "../ensemble/Oscillators.h"
#include "Bodies.h"

namespace {

using eagle::Array;
using eagle::Device;
using eagle::plugin::Plugin;
using Point = eagle::Vec<double, 3>;

Plugin load(const std::string& name) {
    const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return Plugin::load(bin.parent_path() / "plugins" / (name + ".eagle"));
}

/// `result()` must come out the same for both, to within `tolerance`.
void compare(const Device& device, const char* name, std::size_t n, const bench::Action& reset,
             const bench::Action& deployed, const bench::Action& compiledIn, const std::function<double()>& result,
             double tolerance) {
    std::vector<double> results;
    for (const bench::Action& action : {deployed, compiledIn}) {
        reset();
        action();
        results.push_back(result());
    }
    if (!(std::abs(results[0] - results[1]) <= tolerance))
        throw std::runtime_error(std::string(name) + ": the results differ");
    const std::vector<double> seconds = bench::medians(device, reset, {deployed, compiledIn});
    bench::Report("plugins", device)
        .add({{"Workload", name},
              {"Samples", n},
              {"Plugin", bench::Seconds{seconds[0]}},
              {"Compiled in", bench::Seconds{seconds[1]}},
              {"Plugin / compiled in", seconds[0] / seconds[1]}});
}

void oscillators(const Device& device, std::size_t n, bool spread) {
    const Plugin plugin = load("oscillator");
    const bench::Oscillators<double> workload(device, n, spread);
    compare(
        device, spread ? "Oscillators, spread" : "Oscillators, uniform", n, [&] { workload.reset(); },
        [&] { workload.runAs(plugin); }, [&] { workload.run(); }, [&] { return workload.error(); }, 1e-10);
}

void axpy(const Device& device, std::size_t n) {
    const Plugin plugin = load("axpy");
    const Array<double> x(device, std::vector(n, 3.0));
    const Array<double> y(device, n);
    const eagle::Scalar<double> a(device, 2.5);
    compare(
        device, "y += a·x", n, [&] { eagle::fill(device, y, 1.0); },
        [&] { plugin.run(device, {{"y", y}, {"x", x}, {"a", a}}); },
        [&] { eagle::forEach(device, bench::AddMultiple{}, y, eagle::in(x), a); }, [&] { return y.download().back(); },
        0);
}

void wander(const Device& device, std::size_t n) {
    const Plugin plugin = load("wander");
    const Array<double> x(device, n);
    const eagle::Random random(device, n, 1);
    const eagle::Tally sides(device, 2);
    const auto reset = [&] {
        eagle::fill(device, x, 0.0);
        random.reseed(1);
        sides.reset(device);
    };
    compare(
        device, "Random walk with a tally", n, reset,
        [&] { plugin.run(device, {{"x", x}, {"random", random}, {"sides", sides}}); },
        [&] { eagle::runUntilDone(device, bench::Wander{}, {}, x, random, sides); },
        [&] { return sides.download().total[0]; }, 0);
}

void lorenz(const Device& device, std::size_t n) {
    const Plugin plugin = load("lorenz");
    std::vector<double> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = 21.0 * i / n;
    const Array<double> rho(device, values);
    const Array<Point> y(device, n);
    const eagle::ode::Options options{.to = 1.0, .relTol = 1e-8, .absTol = 1e-8};
    compare(
        device, "Lorenz sweep, Tsitouras 5(4)", n, [&] { eagle::fill(device, y, Point{1, 0, 0}); },
        [&] { std::ignore = plugin.solve(device, options, y, {{"rho", rho}}); },
        [&] {
            std::ignore =
                eagle::ode::solve(device, eagle::ode::Tsitouras54{}, bench::LorenzSystem{}, options, y, eagle::in(rho));
        },
        [&] { return y.download().back()[2]; }, 1e-7);
}

void measure(const Device& device) {
    constexpr std::size_t n = 1'000'000;
    oscillators(device, 1000, true);
    oscillators(device, n, true);
    oscillators(device, n, false);
    for (const std::size_t size : {n / 1000, n / 10, 100 * n}) axpy(device, size);
    wander(device, n);
    lorenz(device, n);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Options&) {
        measure(Device::cpu());
        if (const Device best = Device::best(); best.isCuda()) measure(best);
    });
}
