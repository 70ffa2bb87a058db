// A system that saves something other than its whole state at the output times.
#pragma once

#include <eagle/ode/detail/Calls.h>

namespace eagle::ode {
namespace detail {

template <class System, class Function, class Saved> struct WithObserver {
    System system;
    Function function;
};

template <class System, class Function, class Saved>
struct Calls<WithObserver<System, Function, Saved>> : Wrapped<System> {
    static_assert(!Calls<System>::observes, "a system has at most one observer");
    static constexpr bool stops = Calls<System>::stops;
    static constexpr bool observes = true;
    template <class State> using Seen = Saved;

    template <class State> using InLanes = aether::detail::Packed<Saved, aether::detail::widthOf<TimeOf<State>>>;

    template <class Time, class State, class... Columns>
    static constexpr bool accepts =
        (Calls<System>::template accepts<Time, State, Columns...> &&
         CallableWith<Function, const Date<Time>&, const State&, InLanes<State>&, const Columns&...>);

    template <class Time, class State, class... Columns>
    static constexpr bool keepsWrites =
        (Calls<System>::template keepsWrites<Time, State, Columns...> &&
         aether::detail::keepsWrites<const Function, const Date<Time>&, const State&, Saved&, const Columns&...>);

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the step body holds the system
    EAGLE_INLINE static const Function& observer(const WithObserver<System, Function, Saved>& both) {
        return both.function;
    }
};

}  // namespace detail

/// Gives a system that saves something other than its state. At each output time, `function(t, y, seen, columns...)`
/// sets `seen`, which starts at zero and is saved in the place of y. `Seen` is a number of the state's type, or a Vec
/// of them. A system has at most one observer, and its logs still hold whole states.
template <class Seen, class System, class Function>
EAGLE_HD detail::WithObserver<System, Function, Seen> withObserver(const System& system, const Function& function) {
    return {system, function};
}

}  // namespace eagle::ode
