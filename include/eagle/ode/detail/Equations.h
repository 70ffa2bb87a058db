// How the solver calls a system, and the rules and events that are wrapped around it.
#pragma once

#include <eagle/ode/detail/Numbers.h>
#include <eagle/run/detail/Job.h>

namespace eagle::ode::detail {

using eagle::detail::CallableWith;

/// A bare system. Each wrapper specialises this. nvcc needs the parentheses in `accepts`.
template <class System> struct Calls {
    using Bare = System;
    static constexpr int events = 0;

    template <class Time, class State, class... Columns>
    static constexpr bool accepts = (CallableWith<System, const Time&, const State&, State&, const Columns&...>);

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the step body holds the system
    EAGLE_INLINE static const System& bare(const System& system) { return system; }

    template <class... Unused> EAGLE_INLINE static Status afterStep(const Unused&...) { return Status::Running; }

    /// Calls `visit(index, event)` for each event, from the innermost.
    template <class Visit> EAGLE_INLINE static void forEvents(const System&, const Visit&) {}
};

/// What a wrapper leaves to the `system` inside it.
template <class Inner> struct Wrapped {
    using Bare = typename Calls<Inner>::Bare;
    static constexpr int events = Calls<Inner>::events;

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
};

inline namespace EAGLE_ABI {

/// A system with one sample's columns, which `call(f, arguments...)` adds to a call.
template <class System, class Call> struct Equations {
    static constexpr int events = Calls<System>::events;

    const System& system;
    const Call& call;

    template <class Time, class State> EAGLE_INLINE State slope(const Time& t, const State& y) const {
        State dydt{};
        static_assert(stl::is_void_v<decltype(call(Calls<System>::bare(system), t, y, dydt))>,
                      "a system writes its slope into dydt, and returns nothing");
        call(Calls<System>::bare(system), t, y, dydt);
        return dydt;
    }

    template <class Visit> EAGLE_INLINE void forEvents(const Visit& visit) const {
        Calls<System>::forEvents(system, visit);
    }

    /// The plain value of an event's function. An infinity is made finite, so that differences mean something.
    template <class Event, class Time, class State>
    EAGLE_INLINE Time height(const Event& event, const Time& t, const State& y) const {
        using Real = Element<Time>;
        const auto value = plain(call(event.function, t, y));
        static_assert(stl::is_floating_point_v<Element<stl::remove_const_t<decltype(value)>>>,
                      "an event's function returns a real number that passes through zero, not a condition");
        constexpr Real limit = veryLarge<Real> / 16;
        const Time g = value;
        return select(g > limit, limit, select(g < -limit, -limit, g));
    }
};

}  // namespace EAGLE_ABI
}  // namespace eagle::ode::detail
