// A system whose slope jumps or bends at known times.
#pragma once

#include <eagle/ode/detail/Calls.h>

namespace eagle::ode {
namespace detail {

/// `next(t, y, way, columns...)` is the first such time beyond t, times `way`, which is 1 or -1 for the direction of
/// the solve. It is infinite if there is none.
template <class System, class Next> struct WithSwitchTimes {
    System system;
    Next next;
};

template <class System, class Next> struct Calls<WithSwitchTimes<System, Next>> : Wrapped<System> {
    static constexpr bool stops = Calls<System>::stops;
    static constexpr bool timed = true;

    template <class Time, class State, class... Columns>
    static constexpr bool accepts = Calls<System>::template accepts<Time, State, Columns...>;

    template <class Time, class... Arguments>
    EAGLE_INLINE static Time nextSwitch(const WithSwitchTimes<System, Next>& both, const Time& t,
                                        const Arguments&... arguments) {
        return aether::min(Calls<System>::nextSwitch(both.system, t, arguments...), both.next(t, arguments...));
    }
};

template <class Times> struct ListedTimes {
    Times times;

    template <class Time, class State, class... Columns>
    EAGLE_INLINE Time operator()(const Time& t, const State& /*y*/, const Time& way, const Columns&... columns) const {
        if constexpr (aether::detail::isVec<Times>) {
            return firstOf(times, t, way);
        } else {
            return firstOf(EAGLE_CALL_OWN(times, columns...), t, way);
        }
    }

private:
    template <class List, class Time>
    EAGLE_INLINE static Time firstOf(const List& list, const Time& t, const Time& way) {
        Time first = veryLarge<double>;
        const auto consider = [&](const auto& time) {
            const Time ahead = way * aether::convert<double>(time);
            first = select(ahead > way * t && ahead < first, ahead, first);
        };
        if constexpr (requires { list.at(0); }) {
            for (stl::size_t k = 0; k < list.size(); ++k) consider(list.at(k));
        } else {
            forComponents<List>([&](int k) { consider(component(list, k)); });
        }
        return first;
    }
};

}  // namespace detail

/// Gives a system whose steps end on these times. `times` is a Vec of doubles, or a function of the system's columns
/// that returns a number, a Vec, a table or a row. They may be in any order, NaN stands for none, and each step reads
/// them all.
///
/// The slope is never called within 16 rounding errors of such a time, so it does not matter whether it says `<` or
/// `<=`. Switch times do not compile with Duals or with EulerMaruyama.
template <class System, class Times>
EAGLE_HD detail::WithSwitchTimes<System, detail::ListedTimes<Times>> withSwitchTimes(const System& system,
                                                                                     const Times& times) {
    return {system, {times}};
}

}  // namespace eagle::ode
