// What the solver knows of a system, through the rules, events, schedules and the like that are wrapped around it.
#pragma once

#include <eagle/ode/detail/Clock.h>
#include <eagle/run/detail/Job.h>

namespace eagle::ode::detail {

using eagle::detail::CallableWith;

/// Traced code may have `switches` on the state. Its `Heights` tells each one's side by a sign, which is never zero,
/// and an infinity means that it has none. Its slope and its Jacobian then take the sides to hold, before the columns.
template <class System>
concept Switched = requires { typename System::Heights; };

/// A bare system. Each wrapper specialises this. nvcc needs the parentheses in `accepts`.
template <class System> struct Calls {
    using Bare = System;
    static constexpr int events = 0;
    static constexpr int quietEvents = 0;  // those that leave the solution as it is
    static constexpr int schedules = 0;
    static constexpr int logs = 0;      // of events and schedules
    static constexpr int counters = 0;  // likewise
    static constexpr bool observes = false;
    template <class State> using Seen = State;  // what is saved
    static constexpr bool stops = false;        // whether it can end a sample before the end of its span
    static constexpr bool timed = false;        // whether it has switch times

    template <class Time, class State, class... Columns>
    static constexpr bool accepts =
        (Switched<System> || CallableWith<System, const Date<Time>&, const State&, State&, const Columns&...>);

    /// Whether the wrappers' functions take by reference what they are to write.
    template <class Time, class State, class... Columns> static constexpr bool keepsWrites = true;

    template <class Time, class... Unused>
    EAGLE_INLINE static Time nextSwitch(const System&, const Time&, const Unused&...) {
        return veryLarge<double>;
    }

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the step body holds the system
    EAGLE_INLINE static const System& bare(const System& system) { return system; }

    template <class... Unused> EAGLE_INLINE static Status afterStep(const Unused&...) { return Status::Running; }

    /// Calls `visit(index, event)` for each event, from the innermost.
    template <class Visit> EAGLE_INLINE static void forEvents(const System&, const Visit&) {}
    template <class Visit> EAGLE_INLINE static void forSchedules(const System&, const Visit&) {}
};

/// What a wrapper leaves to the `system` inside it.
template <class Inner> struct Wrapped {
    using Bare = typename Calls<Inner>::Bare;
    static constexpr int events = Calls<Inner>::events;
    static constexpr int quietEvents = Calls<Inner>::quietEvents;
    static constexpr int schedules = Calls<Inner>::schedules;
    static constexpr int logs = Calls<Inner>::logs;
    static constexpr int counters = Calls<Inner>::counters;
    static constexpr bool observes = Calls<Inner>::observes;
    template <class State> using Seen = typename Calls<Inner>::template Seen<State>;
    static constexpr bool stops = true;
    static constexpr bool timed = Calls<Inner>::timed;

    template <class Time, class State, class... Columns>
    static constexpr bool keepsWrites = Calls<Inner>::template keepsWrites<Time, State, Columns...>;

    template <class Outer> EAGLE_INLINE static const auto& observer(const Outer& outer) {
        return Calls<Inner>::observer(outer.system);
    }

    template <class Outer, class... Arguments>
    EAGLE_INLINE static auto nextSwitch(const Outer& outer, const Arguments&... arguments) {
        return Calls<Inner>::nextSwitch(outer.system, arguments...);
    }

    template <class Outer> EAGLE_INLINE static const Bare& bare(const Outer& outer) {
        return Calls<Inner>::bare(outer.system);
    }

    template <class Outer, class... Arguments>
    EAGLE_INLINE static auto afterStep(const Outer& outer, const Arguments&... arguments) {
        return Calls<Inner>::afterStep(outer.system, arguments...);
    }

    template <class Outer, class Visit> EAGLE_INLINE static void forEvents(const Outer& outer, const Visit& visit) {
        Calls<Inner>::forEvents(outer.system, visit);
    }

    template <class Outer, class Visit> EAGLE_INLINE static void forSchedules(const Outer& outer, const Visit& visit) {
        Calls<Inner>::forSchedules(outer.system, visit);
    }
};

/// See Trail.h.
template <class System> inline constexpr bool leavesTrail = false;

/// A system that promises to ignore t.
template <class System>
concept Autonomous = System::autonomous;

template <class System> EAGLE_HD constexpr int switchCount() {
    if constexpr (Switched<typename Calls<System>::Bare>) {
        return Calls<System>::Bare::switches;
    } else {
        return 0;
    }
}

/// Traced code can tell that its slope is long, so that on a CPU a call costs little beside it.
template <class System>
concept Costly = System::isCostly;

}  // namespace eagle::ode::detail
