// A system whose state changes at known times, as a patient's does with each dose.
#pragma once

#include <eagle/ode/WithEvent.h>

namespace eagle::ode {
namespace detail {

template <class System, class Times, class Response> struct WithSchedule {
    System system;
    Times times;
    Response response;

    template <class Other> EAGLE_HD WithSchedule<System, Times, Other> responding(const Other& other) const {
        return {system, times, other};
    }
};

template <class System, class Times, class Response>
struct Calls<WithSchedule<System, Times, Response>> : Responding<System, Response> {
    using Action = decltype(Response::action);
    static constexpr int schedules = Calls<System>::schedules + 1;
    static constexpr bool stops = true;

    template <class Time, class State, class... Columns>
    static constexpr bool accepts =
        (Calls<System>::template accepts<Time, State, Columns...> &&
         CallableWith<Action, const Date<Time>&, State&, const Shaped<int, Time>&, const Columns&...>);

    template <class Time, class State, class... Columns>
    static constexpr bool keepsWrites =
        (Calls<System>::template keepsWrites<Time, State, Columns...> &&
         aether::detail::keepsWrites<const Action, const Date<Time>&, State&, const int&, const Columns&...>);

    template <class Visit>
    EAGLE_INLINE static void forSchedules(const WithSchedule<System, Times, Response>& schedule, const Visit& visit) {
        Calls<System>::forSchedules(schedule.system, visit);
        visit(schedules - 1, schedule);
    }
};

}  // namespace detail

/// Gives a system that acts at known times. A step ends on each, and `action(t, y, j, columns...)` then acts as an
/// event's does. j is the int that tells the time's place in the list.
///
/// `times` is a Vec of doubles, or a function of the system's columns that returns a number, a Vec, a table or a row.
/// They may be in any order, though a long list is quicker in the order of the solve. NaN and times outside the span do
/// nothing. A time at `from` acts, and one at `to` is left to a solve that goes on from there. Equal times all act:
/// from the innermost schedule, and within one in the order of its list. An output at a scheduled time has the state
/// before the action.
template <class System, class Times, class Action>
EAGLE_HD detail::WithSchedule<System, Times, detail::Response<Action>> withSchedule(const System& system,
                                                                                    const Times& times,
                                                                                    const Action& action) {
    return {system, times, {action}};
}

}  // namespace eagle::ode
