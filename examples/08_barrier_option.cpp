// Price a down-and-out call by Monte Carlo. The output is the same on a CPU and on a GPU.
#include <eagle/eagle.h>

#include <cmath>
#include <cstdio>

namespace {

constexpr double spot = 100, strike = 100, barrier = 95;
constexpr double rebate = 3;  // paid when the price touches the barrier
constexpr double rate = 0.08, yield = 0.04, volatility = 0.25, expiry = 0.5;
constexpr double closedForm = 6.7924;  // from Haug's table

constexpr int paths = 100'000;
constexpr int steps = 10;
constexpr double dt = expiry / steps;

constexpr int everything = 0, rebates = 1;  // the bins

/// One step of one path. `height` is the logarithm of the price over the barrier.
struct Path {
    double spread = volatility * std::sqrt(dt);

    EAGLE_HD auto operator()(auto& height, auto& step, auto& random, auto& payments) const {
        const auto before = height;
        height += (rate - yield - volatility * volatility / 2) * dt + spread * random.normal();
        ++step;

        // The barrier is watched continuously. Between two heights above it, a Brownian bridge touches it with
        // probability exp(-2 before height / spread²).
        const auto touched = 2 * before * height < spread * spread * random.exponential();
        const auto ended = touched || step == steps;

        // A touch is dated to the middle of its step, which moves the price by less than 0.001.
        const auto time = eagle::select(touched, (step - 0.5) * dt, expiry);
        const auto payoff = eagle::select(touched, rebate, eagle::max(barrier * eagle::exp(height) - strike, 0.0));
        const auto value = eagle::exp(-rate * time) * payoff;
        payments.add(everything, value, ended);
        payments.add(rebates, value, touched);
        return ended;
    }
};

}  // namespace

int main() try {
    const eagle::Device device = eagle::Device::best();
    const eagle::Random random(device, paths, /*seed=*/1);
    const eagle::Tally payments(device, 2, {.resolution = 1e-9, .batches = 100});
    eagle::runUntilDone(device, Path{}, {}, eagle::local(std::log(spot / barrier)), eagle::local(0), random, payments);

    const eagle::TallyResult result = payments.download();
    const double price = result.total[everything] / paths;
    const double error = result.standardError[everything] / paths;
    std::printf("price %.4f +- %.4f, of which rebates %.4f\n", price, error, result.total[rebates] / paths);
    std::printf("closed form %.4f, %.1f standard errors away\n", closedForm, std::abs(price - closedForm) / error);
    return std::abs(price - closedForm) < 4 * error ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
