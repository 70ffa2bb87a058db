// Boost.Odeint under OpenMP: one sample at a time on each thread, with fixed-size states and everything inlined.
#include <array>
#include <bit>
#include <boost/numeric/odeint.hpp>
#include <memory>

#include "Entry.h"

namespace peers {
namespace {

namespace odeint = boost::numeric::odeint;

template <class Problem> using Array = std::array<double, Problem::components>;

template <class Problem, class Stepper>
[[gnu::flatten]] State<Problem> solveOne(Stepper stepper, const Sample<Problem::components>& sample) {
    const auto system = [parameter = sample.parameter](const Array<Problem>& y, Array<Problem>& dydt, double t) {
        Problem{}(t, y, dydt, parameter);
    };
    auto y = std::bit_cast<Array<Problem>>(sample.start);
    odeint::integrate_adaptive(std::move(stepper), system, y, 0.0, Problem::end, Problem::firstStep);
    return std::bit_cast<State<Problem>>(y);
}

template <class Problem> Entry<Problem> entry(const char* method, auto makeStepper) {
    return {"Boost.Odeint", method, [=](const Ensemble<Problem>& samples, double tolerance) {
                const auto ends = std::make_shared<std::vector<State<Problem>>>(samples.size());
                const auto solve = [&samples, ends, stepper = makeStepper(tolerance)] {
#pragma omp parallel for schedule(dynamic, samplesAtOnce)
                    for (std::size_t i = 0; i < samples.size(); ++i)
                        (*ends)[i] = solveOne<Problem>(stepper, samples[i]);
                };
                return Prepared<Problem>{[] {}, solve, [ends] { return *ends; }};
            }};
}

template <class Stepper> auto controlled(double tolerance) {
    return odeint::make_controlled<Stepper>(tolerance, tolerance);
}

}  // namespace

template <class Problem> std::vector<Entry<Problem>> odeintEntries() {
    using Y = Array<Problem>;
    return {entry<Problem>("Dormand-Prince 5", controlled<odeint::runge_kutta_dopri5<Y>>),
            entry<Problem>("Cash-Karp 5(4)", controlled<odeint::runge_kutta_cash_karp54<Y>>),
            entry<Problem>("Fehlberg 7(8)", controlled<odeint::runge_kutta_fehlberg78<Y>>),
            entry<Problem>("Bulirsch-Stoer",
                           [](double tolerance) { return odeint::bulirsch_stoer<Y>(tolerance, tolerance); })};
}

template std::vector<Entry<Lorenz>> odeintEntries();
template std::vector<Entry<Kepler>> odeintEntries();

}  // namespace peers
