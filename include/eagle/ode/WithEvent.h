// A system with an event: something that happens at the moment when a function of the state reaches zero.
#pragma once

#include <eagle/ode/detail/Calls.h>

namespace eagle::ode {

/// The way in which an event's function must reach zero, as the solve goes on.
enum class Crossing : stl::int8_t { Falling = -1, Either = 0, Rising = 1 };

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

/// Where `function(t, y, columns...)` reaches zero, `action(t, y, columns...)` may change y. It returns Status::Running
/// or nothing to go on, or else the status to end with. With no action, the sample ends as Stopped. Events nest.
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

/// For what withEvent, withLog or withSchedule gave: a sample ends as Stopped once it has fired so many times.
/// A count of 0 is never reached.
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
