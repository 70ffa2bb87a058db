// heyoka's Taylor method in batch mode, with one compiled integrator for each OpenMP thread.
#include <omp.h>

#include <heyoka/expression.hpp>
#include <heyoka/kw.hpp>
#include <heyoka/llvm_state.hpp>
#include <heyoka/math/pow.hpp>
#include <heyoka/math/sum.hpp>
#include <heyoka/taylor.hpp>
#include <memory>

#include "Entry.h"

namespace peers {
namespace {

using heyoka::expression;
using Equations = std::vector<std::pair<expression, expression>>;
using Integrator = heyoka::taylor_adaptive_batch<double>;

Equations equations(Lorenz /*problem*/) {
    const auto [x, y, z] = heyoka::make_vars("x", "y", "z");
    return {{x, 10.0 * (y - x)}, {y, x * (heyoka::par[0] - z) - y}, {z, x * y - 8.0 / 3 * z}};
}

Equations equations(Kepler /*problem*/) {
    const auto [x, y, z, u, v, w] = heyoka::make_vars("x", "y", "z", "u", "v", "w");
    const expression pull = -pow(heyoka::sum({pow(x, 2.0), pow(y, 2.0), pow(z, 2.0)}), -1.5);
    return {{x, u}, {y, v}, {z, w}, {u, pull * x}, {v, pull * y}, {w, pull * z}};
}

/// Solves the batch that begins at sample `first`. Lanes beyond the last sample repeat it.
template <class Problem>
void solveBatch(Integrator& integrator, const Ensemble<Problem>& samples, std::size_t first, State<Problem>* ends) {
    const std::size_t lanes = integrator.get_batch_size();
    double* const state = integrator.get_state_data();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const auto& [start, parameter] = samples[std::min(first + lane, samples.size() - 1)];
        for (int k = 0; k < Problem::components; ++k) state[k * lanes + lane] = start[k];
        if (!integrator.get_pars().empty()) integrator.get_pars_data()[lane] = parameter;
    }
    integrator.set_time(0.0);
    integrator.propagate_until(Problem::end);
    for (std::size_t lane = 0; lane < lanes && first + lane < samples.size(); ++lane) {
        for (int k = 0; k < Problem::components; ++k) ends[first + lane][k] = state[k * lanes + lane];
    }
}

template <class Problem> Entry<Problem> entry(std::uint32_t lanes) {
    const auto prepare = [lanes](const Ensemble<Problem>& samples, double tolerance) {
        const Integrator model(equations(Problem{}), std::vector<double>(std::size_t{lanes} * Problem::components, 1),
                               lanes, heyoka::kw::tol = tolerance, heyoka::kw::fast_math = true);
        const auto integrators = std::make_shared<std::vector<Integrator>>(omp_get_max_threads(), model);
        const auto ends = std::make_shared<std::vector<State<Problem>>>(samples.size());
        const auto solve = [=, &samples] {
#pragma omp parallel for schedule(dynamic, samplesAtOnce / lanes)
            for (std::size_t first = 0; first < samples.size(); first += lanes) {
                solveBatch<Problem>((*integrators)[omp_get_thread_num()], samples, first, ends->data());
            }
        };
        return Prepared<Problem>{[] {}, solve, [ends] { return *ends; }};
    };
    return {"heyoka", "Taylor, batches of " + std::to_string(lanes), prepare};
}

}  // namespace

template <class Problem> std::vector<Entry<Problem>> heyokaEntries() {
    const std::uint32_t lanes = heyoka::recommended_simd_size<double>();
    return {entry<Problem>(lanes), entry<Problem>(2 * lanes)};
}

template std::vector<Entry<Lorenz>> heyokaEntries();
template std::vector<Entry<Kepler>> heyokaEntries();

}  // namespace peers
