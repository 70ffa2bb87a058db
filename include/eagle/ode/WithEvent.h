// A system with an event: something that happens at the moment when a function of the state reaches zero.
#pragma once

#include <eagle/ode/detail/Calls.h>

namespace eagle::ode {

/// The way in which an event's function must reach zero, as the solve goes on, also if time runs backwards.
enum class Crossing : stl::int8_t {
    Falling = -1,  ///< from above
    Either = 0,    ///< from either side
    Rising = 1     ///< from below
};

namespace detail {

struct StopThere {
    template <class... Unused> EAGLE_HD Status operator()(const Unused&...) const { return Status::Stopped; }
};

struct GoOn {
    template <class... Unused> EAGLE_HD void operator()(const Unused&...) const {}
};

/// What is done at an event or at a scheduled time. If it is `Counted`, the `last` one ends the sample.
template <class Action, bool Logged = false, bool Counted = false> struct Response {
    static constexpr bool logged = Logged;
    static constexpr bool counted = Counted;
    static constexpr bool quiet = stl::is_same_v<Action, GoOn>;  // it leaves the solution as it is

    Action action;
    stl::uint32_t last = 0;
};

/// What an event and a schedule add to the `system` inside them.
template <class Inner, class Response> struct Responding : Wrapped<Inner> {
    static constexpr int logs = Calls<Inner>::logs + int{Response::logged};
    static constexpr int counters = Calls<Inner>::counters + int{Response::counted};
    static constexpr bool stops = Calls<Inner>::stops || !Response::quiet || Response::counted;
};

template <class System, class Function, class Response> struct WithEvent {
    System system;
    Function function;
    Crossing crossing;
    Response response;

    template <class Other> EAGLE_HD WithEvent<System, Function, Other> responding(const Other& other) const {
        return {system, function, crossing, other};
    }
};

/// With a state of Duals, the time of an event has derivatives too.
template <class Time, class State>
using EventTime = Date<stl::conditional_t<aether::detail::IsDual<Component<State>>, Component<State>, Time>>;

template <class System, class Function, class Response>
struct Calls<WithEvent<System, Function, Response>> : Responding<System, Response> {
    using Action = decltype(Response::action);
    static constexpr int events = Calls<System>::events + 1;
    static constexpr int quietEvents = Calls<System>::quietEvents + int{Response::quiet};

    template <class Time, class State, class... Columns>
    static constexpr bool accepts =
        (Calls<System>::template accepts<Time, State, Columns...> &&
         CallableWith<Function, const Date<Time>&, const State&, const Columns&...> &&
         CallableWith<Function, const EventTime<Time, State>&, const State&, const Columns&...> &&
         CallableWith<Action, const EventTime<Time, State>&, State&, const Columns&...>);

    template <class Time, class State, class... Columns>
    static constexpr bool keepsWrites =
        (Calls<System>::template keepsWrites<Time, State, Columns...> &&
         aether::detail::keepsWrites<const Action, const EventTime<Time, State>&, State&, const Columns&...>);

    template <class Visit>
    EAGLE_INLINE static void forEvents(const WithEvent<System, Function, Response>& event, const Visit& visit) {
        Calls<System>::forEvents(event.system, visit);
        visit(events - 1, event);
    }
};

}  // namespace detail

/// Gives a system with an event. Where `function(t, y, columns...)` reaches zero, `action(t, y, columns...)` may change
/// y. It returns Status::Running or nothing to go on, or else the status to end with. With no action, the sample ends
/// as Stopped.
///
/// - Events nest, and the earliest fires. Ties all fire, from the innermost, until one ends the sample.
/// - A start on the surface is an event if the sample leaves in the event's direction. An action that lands on another
///   event's surface is a start there, but one that jumps across a surface is no event.
/// - A root exactly at `to` is an event if its action ends the sample. Otherwise it is left to a solve that goes on
///   from there, so that it fires once.
/// - An output time at a root has the state before the action.
/// - A function that turns NaN ends the sample as NonFinite. An infinity is allowed, and never crosses.
/// - A root is located on the method's dense output, to the last digit of the time. A sample that its action turns back
///   is left just before the surface, and any other just beyond. One that ends there is never left exactly on it while
///   it moves, so a solve that goes on from its time finds the next root.
/// - A sample that was turned back, and meets the surface again without having got clear of it by more than rounding,
///   ends as StepTooSmall on its own side. So does one that an action stops dead, and that then moves on into the
///   surface.
/// - With a state of Duals, t is a Dual too. If two events tie, and the variables would move them apart, the
///   derivatives are NaN and the sample ends as NonFinite. Events do not compile with nested Duals, or with Duals under
///   EulerMaruyama.
template <class System, class Function, class Action = detail::StopThere>
EAGLE_HD detail::WithEvent<System, Function, detail::Response<Action>> withEvent(const System& system,
                                                                                 const Function& function,
                                                                                 Crossing crossing,
                                                                                 const Action& action = {}) {
    return {system, function, crossing, {action}};
}

/// For what withEvent or withSchedule gave: the solution gets a log of each time that it fired, with the state before
/// the action.
template <class Event> EAGLE_HD auto logged(const Event& event) {
    using Before = decltype(event.response);
    using After = detail::Response<decltype(Before::action), true, Before::counted>;
    return event.responding(After{event.response.action, event.response.last});
}

/// An event that is only logged. The steps stay as they would be without it.
template <class System, class Function>
EAGLE_HD auto withLog(const System& system, const Function& function, Crossing crossing) {
    return ode::logged(ode::withEvent(system, function, crossing, detail::GoOn{}));
}

/// For what withEvent, withLog, withSchedule or logged gave: a sample ends as Stopped once it has fired so many times.
/// The last firing still has its action and its entry in the log, and an event with no action goes on through the
/// earlier ones. A count of 0 is never reached, and each solve counts from zero.
template <class Event> EAGLE_HD auto stoppingAt(stl::uint32_t count, const Event& event) {
    using Before = decltype(event.response);
    if constexpr (stl::is_same_v<decltype(Before::action), detail::StopThere>) {
        return event.responding(detail::Response<detail::GoOn, Before::logged, true>{{}, count});
    } else {
        return event.responding(
            detail::Response<decltype(Before::action), Before::logged, true>{event.response.action, count});
    }
}

}  // namespace eagle::ode
