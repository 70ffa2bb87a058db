// What a library hands in to the comparison.
#pragma once

#include <functional>
#include <string>

#include "Problems.h"

namespace peers {

template <class Problem> using State = Vec<double, Problem::components>;
template <class Problem> using Ensemble = std::vector<Sample<Problem::components>>;

/// An ensemble that is ready to be solved, with all compiling done. Only `solve` is timed.
template <class Problem> struct Prepared {
    std::function<void()> reset;
    std::function<void()> solve;
    std::function<std::vector<State<Problem>>()> ends;
};

template <class Problem> struct Entry {
    std::string library;
    std::string method;
    std::function<Prepared<Problem>(const Ensemble<Problem>&, double tolerance)> prepare;
};

template <class Problem> std::vector<Entry<Problem>> odeintEntries();
template <class Problem> std::vector<Entry<Problem>> heyokaEntries();

/// How many samples a peer's OpenMP thread claims at once.
inline constexpr int samplesAtOnce = 64;

}  // namespace peers
