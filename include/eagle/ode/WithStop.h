// A system with a rule that can end a sample early.
#pragma once

#include <eagle/ode/detail/Calls.h>

namespace eagle::ode {
namespace detail {

template <class System, class Rule> struct WithStop {
    System system;
    Rule rule;
};

template <class System, class Rule> struct Calls<WithStop<System, Rule>> : Wrapped<System> {
    template <class Time, class State, class... Columns>
    static constexpr bool accepts = (Calls<System>::template accepts<Time, State, Columns...> &&
                                     CallableWith<Rule, const Date<Time>&, const State&, const Columns&...>);

    template <class... Arguments>
    EAGLE_INLINE static auto afterStep(const WithStop<System, Rule>& both, const Arguments&... arguments) {
        const auto inner = Calls<System>::afterStep(both.system, arguments...);
        const auto own = EAGLE_CALL_OWN(both.rule, arguments...);
        static_assert(eagle::detail::isStatus<stl::remove_const_t<decltype(own)>>,
                      "a stop rule returns a Status: select(condition, Status::Stopped, Status::Running)");
        return select(inner == Status::Running, own, inner);
    }
};

}  // namespace detail

/// Gives a system with a stop rule. After each accepted step, the last included, and after any action, `rule(t, y,
/// columns...)` returns Status::Running or the status to end with. The starting state is not checked. Rules nest with
/// each other and with events, and the innermost that fires counts.
template <class System, class Rule>
EAGLE_HD detail::WithStop<System, Rule> withStop(const System& system, const Rule& rule) {
    return {system, rule};
}

}  // namespace eagle::ode
