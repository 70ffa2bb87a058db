// A system with a rule that can end a sample early.
#pragma once

#include <eagle/run/detail/Job.h>

namespace eagle::ode {
namespace detail {

template <class System, class Rule> struct WithStop {
    System system;
    Rule rule;
};

/// How the solver calls a system. This is a bare one. nvcc needs the parentheses in `accepts`.
template <class System> struct Calls {
    template <class Time, class State, class... Columns>
    static constexpr bool accepts =
        (eagle::detail::CallableWith<System, const Time&, const State&, State&, const Columns&...>);

    template <class... Arguments> EAGLE_INLINE static void slope(const System& system, Arguments&... arguments) {
        static_assert(stl::is_void_v<decltype(system(arguments...))>,
                      "a system writes its slope into dydt, and returns nothing");
        system(arguments...);
    }

    template <class... Arguments> EAGLE_INLINE static Status afterStep(const Arguments&...) { return Status::Running; }
};

template <class System, class Rule> struct Calls<WithStop<System, Rule>> {
    template <class Time, class State, class... Columns>
    static constexpr bool accepts = (Calls<System>::template accepts<Time, State, Columns...> &&
                                     eagle::detail::CallableWith<Rule, const Time&, const State&, const Columns&...>);

    template <class... Arguments>
    EAGLE_INLINE static void slope(const WithStop<System, Rule>& both, Arguments&... arguments) {
        Calls<System>::slope(both.system, arguments...);
    }

    template <class... Arguments>
    EAGLE_INLINE static auto afterStep(const WithStop<System, Rule>& both, const Arguments&... arguments) {
        const auto inner = Calls<System>::afterStep(both.system, arguments...);
        const auto own = both.rule(arguments...);
        static_assert(eagle::detail::isStatus<stl::remove_const_t<decltype(own)>>,
                      "a stop rule returns a Status: select(condition, Status::Stopped, Status::Running)");
        return select(inner == Status::Running, own, inner);
    }
};

}  // namespace detail

/// After each accepted step, `rule(t, y, columns...)` returns Status::Running or the status to end with. Where rules
/// are nested, the innermost that fires counts.
template <class System, class Rule>
EAGLE_HD detail::WithStop<System, Rule> withStop(const System& system, const Rule& rule) {
    return {system, rule};
}

}  // namespace eagle::ode
