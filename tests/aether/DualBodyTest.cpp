// Dual through bodies: on packets, on a GPU, and in every kind of column.
#include "Slopes.h"

namespace {

using namespace functions;
using D = aether::Dual<double, 2>;
using Pair = aether::Vec<D, 2>;

std::vector<D> variables(const std::vector<double>& values, int index) {
    std::vector<D> result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) result[i] = D::variable(values[i], index);
    return result;
}

BACKEND_SUITE(DualBody);

TEST_P(DualBody, EveryFunctionHasItsDerivatives) {
    static_assert(eagle::takesPackets<Apply, Array<D>, Array<D>>);
    forEachFunction([&](Function function, const auto& x, const auto& y) {
        const auto got = applied(device, Apply{function}, variables(x, 0), variables(y, 1));
        for (std::size_t i = 0; i < x.size(); ++i) {
            EXPECT_TRUE(near(got[i].value(), exact(function, x[i], y[i]), 2e-15));
            for (int k = 0; k < 2; ++k) EXPECT_TRUE(near(got[i].derivative(k), slopes(function, x[i], y[i])[k], 4e-15));
        }
    });
}

/// The square root by Newton's method, in a number of passes that differs between samples; -x where there is none.
/// The slope comes from a Dual of the body's own, around the caller's.
struct Root {
    EAGLE_HD void operator()(auto& x) const {
        auto root = eagle::like(x, 1.0);
        auto passes = eagle::like(x, 0);
        const auto improve = [&](auto& guess, auto& count) {
            const auto trial = aether::Dual<decltype(+guess), 1>::variable(guess, 0);
            const auto miss = trial * trial - x;
            guess -= miss.value() / miss.derivative(0);
            return ++count > 8 + x / 4;
        };
        eagle::repeatUntil(100, improve, root, passes);
        x = eagle::select(x > 0, root + 0 * eagle::log(x), -x);
    }
};

TEST_P(DualBody, LoopsAndBranchesAreDifferentiatedForEachSample) {
    static_assert(eagle::takesPackets<Root, Array<D>>);
    std::vector<D> start;
    for (int k = -6; k < 60; ++k) start.push_back(D::variable(k, 1));
    const Array<D> x(device, start);
    eagle::forEach(device, Root{}, x);
    const std::vector<D> got = x.download();
    for (std::size_t i = 0; i < got.size(); ++i) {
        const double value = start[i].value();
        EXPECT_TRUE(near(got[i].value(), value > 0 ? std::sqrt(value) : -value, 1e-15));
        EXPECT_TRUE(near(got[i].derivative(1), value > 0 ? 0.5 / std::sqrt(value) : -1, 1e-15));
        EXPECT_EQ(got[i].derivative(0), 0);
    }
}

/// After n steps the state is (x rateⁿ, y + n gain[n mod 2]).
struct Grow {
    EAGLE_HD auto operator()(auto& state, auto& count, const auto& steps, const auto& rate, const auto& gains) const {
        state = aether::Vec{rate, 1.0} * state;
        state[1] += gains.at(steps % 2);
        return (count += 1) >= steps;
    }
};

TEST_P(DualBody, EveryKindOfColumnCarriesDerivatives) {
    std::vector<int> steps(203);
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = 1 + static_cast<int>(i * 7 % 23);
    const Array<Pair> state(device, std::vector(steps.size(), Pair{3, D::variable(1, 1)}));
    const Array<int> lengths(device, steps);
    const eagle::Scalar<D> rate(device, D::variable(2, 0));
    const Array<D> gains(device, {D::variable(5, 0), D::variable(7, 1)});
    static_assert(eagle::takesPackets<Grow, Pair, decltype(eagle::local(D{})), int, eagle::Scalar<D>,
                                      decltype(eagle::table(gains))>);

    eagle::runUntilDone(device, Grow{}, {}, state, eagle::local(D(0)), eagle::in(lengths), rate, eagle::table(gains));
    const std::vector<Pair> got = state.download();
    for (std::size_t i = 0; i < got.size(); ++i) {
        const int n = steps[i];
        EXPECT_EQ(got[i][0].value(), std::ldexp(3, n));
        EXPECT_EQ(got[i][0].derivative(0), n * std::ldexp(3, n - 1));
        EXPECT_EQ(got[i][1].value(), 1 + n * (n % 2 == 0 ? 5 : 7));
        EXPECT_EQ(got[i][1].derivative(0), n % 2 == 0 ? n : 0);
        EXPECT_EQ(got[i][1].derivative(1), n % 2 == 0 ? 1 : 1 + n);
    }
}

}  // namespace
