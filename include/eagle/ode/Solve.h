// Solves one initial value problem for each sample, each with its own step sizes.
#pragma once

#include <eagle/ode/detail/Submit.h>

namespace eagle::ode::inline EAGLE_ABI {

/// Advances y, in place, by `system(t, y, dydt, columns...)`, and returns a SavedSolution. A sample that fails keeps
/// its last accepted state. `FullOptions` is a template parameter so that the overload below wins wherever both fit.
template <class Method, class System, class State, class FullOptions = Options, class... Columns>
[[nodiscard]] auto solve(const Target& target, const Method& method, const System& system, const FullOptions& options,
                         const Array<State>& y, const Columns&... columns) {
    return detail::submit<false>({detail::solveName, target}, method, system, options, y, columns...);
}

/// The same for a braced list of options with one span for all samples and no output times. Unless the system
/// has logs, it returns a Solution.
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

template <class Method, class System, class State, class... Columns>
[[nodiscard]] auto solve(const Target& target, const eagle::detail::Only& only, const Method& method,
                         const System& system, const detail::PlainOptions& options, const Array<State>& y,
                         const Columns&... columns) {
    return detail::submit<true>({detail::solveName, target, only}, method, system, detail::widened(options), y,
                                columns...);
}

}  // namespace eagle::ode::inline EAGLE_ABI
