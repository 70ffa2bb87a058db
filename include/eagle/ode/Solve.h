// Solves one initial value problem for each sample, each with its own step sizes.
#pragma once

#include <eagle/ode/detail/Submit.h>

namespace eagle::ode::inline EAGLE_ABI {

// `FullOptions` is a template parameter so that the overload for a braced list wins wherever both fit.

/// Advances y, in place, by `system(t, y, dydt, columns...)`, and returns a SavedSolution. Throws, before anything
/// changes, if the Options make no sense or the columns do not match y. A sample that fails keeps its last accepted
/// state, and only its status in the Solution says so.
///
/// y holds double, float, Dual or SoftDouble, or Vecs of them. `dydt` starts at zero. The columns are read-only, so
/// none can be a Random, a Tally, Records or a stack, and a row is given as `row(in(array))`. The system is also called
/// at trial states, which may be wild or NaN, so a lookup needs a mask. A trial that meets a NaN or an infinity, or
/// ends where the slope is one, is rejected and tried shorter; with a fixed step, it ends the sample.
///
/// `t` is a double, also for a state of floats. The solver then counts its own time in floats from the start, so a
/// Julian or a Unix date loses nothing. To keep a costly function of time in floats, write `convert<float>(t - start)`.
///
/// A recorded solve rewrites all its results at each replay, and a sample that it does not cover has zeros in them.
template <class Method, class System, class State, class FullOptions = Options, class... Columns>
[[nodiscard]] auto solve(const Target& target, const Method& method, const System& system, const FullOptions& options,
                         const Array<State>& y, const Columns&... columns) {
    return detail::submit<false>({detail::solveName, target}, method, system, options, y, columns...);
}

/// The same for a braced list of options with one span for all samples and no output times. Unless the system has logs,
/// it returns a Solution. It compiles a leaner solver, in which a compiler may round the slope differently.
template <class Method, class System, class State, class... Columns>
[[nodiscard]] auto solve(const Target& target, const Method& method, const System& system,
                         const detail::PlainOptions& options, const Array<State>& y, const Columns&... columns) {
    return detail::submit<true>({detail::solveName, target}, method, system, detail::widened(options), y, columns...);
}

/// Both again, for the active samples of `only(scanner)`.
template <class Method, class System, class State, class FullOptions = Options, class... Columns>
[[nodiscard]] auto solve(const Target& target, const eagle::detail::Only& only, const Method& method,
                         const System& system, const FullOptions& options, const Array<State>& y,
                         const Columns&... columns) {
    return detail::submit<false>({detail::solveName, target, only}, method, system, options, y, columns...);
}

/// The same for a braced list of options.
template <class Method, class System, class State, class... Columns>
[[nodiscard]] auto solve(const Target& target, const eagle::detail::Only& only, const Method& method,
                         const System& system, const detail::PlainOptions& options, const Array<State>& y,
                         const Columns&... columns) {
    return detail::submit<true>({detail::solveName, target, only}, method, system, detail::widened(options), y,
                                columns...);
}

}  // namespace eagle::ode::inline EAGLE_ABI
