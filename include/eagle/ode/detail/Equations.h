// How the solver calls a system for one sample.
#pragma once

#include <eagle/data/detail/Lanes.h>
#include <eagle/ode/detail/Calls.h>
#include <eagle/ode/detail/Structure.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// The smooth piece of the slope that a trial is on: a window of time, and the side of each switch, or 0 for none.
template <class Time, int Switches> struct Piece {
    Date<Time> earliest;
    Date<Time> latest;
    Vec<Time, Switches + (Switches == 0)> sides;
};

struct Unchanged {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the step body holds the column
    template <class Column> EAGLE_INLINE const Column& operator()(const Column& column) const { return column; }
};

/// A system with one sample's clock, columns and journal. `withColumns(change, f, arguments...)` calls f with the
/// arguments and with `change` of each column.
template <class System, int N, class Clock, class Piece, class WithColumns, class Journal> struct Equations {
    using Bare = typename Calls<System>::Bare;
    static constexpr int events = Calls<System>::events;
    static constexpr int quietEvents = Calls<System>::quietEvents;
    static constexpr int counters = Calls<System>::counters;
    static constexpr int schedules = Calls<System>::schedules;
    static constexpr bool observes = Calls<System>::observes;
    static constexpr int switches = switchCount<System>();
    static constexpr bool timed = Calls<System>::timed;
    static constexpr bool autonomous = Autonomous<Bare>;
    static constexpr bool trails = leavesTrail<System>;

    const System& system;
    const Clock& clock;
    Piece& piece;
    const WithColumns& withColumns;
    const Journal& journal;

    /// Calls one of the user's functions at a time of the clock.
    template <class Function, class Time, class... Arguments>
    EAGLE_INLINE auto call(const Function& function, const Time& t, Arguments&... arguments) const {
        const Date<Time> date = clock.dateOf(t);
        return withColumns(Unchanged{}, function, date, arguments...);
    }

    /// The same for a function that takes the piece's sides, and sees only its times.
    template <class Function, class Time, class... Arguments>
    EAGLE_INLINE void callInPiece(const Function& function, const Time& t, Arguments&... arguments) const {
        changedInPiece(Unchanged{}, function, t, arguments...);
    }

    /// The slope, for the few calls in which a step spends its time.
    template <class Time, class State> EAGLE_INLINE void setSlope(const Time& t, const State& y, State& dydt) const {
        if constexpr (N <= mostInline || (N <= mostInRegisters && !Costly<Bare>)) {
            slopeInline(t, y, dydt, Unchanged{});
        } else {
            slopeApart(t, y, dydt, Unchanged{});
        }
    }

    /// The same for the rare calls.
    template <class Time, class State, class Change = Unchanged>
    EAGLE_INLINE State slope(const Time& t, const State& y, const Change& change = {}) const {
        State dydt;
        if constexpr (N <= mostInline) {
            slopeInline(t, y, dydt, change);
        } else {
            slopeApart(t, y, dydt, change);
        }
        return dydt;
    }

    /// How fast a component with this slope changes; 0 where the mass matrix does not let one slope tell.
    template <class Number> EAGLE_INLINE static Number rateOf([[maybe_unused]] int c, const Number& slope) {
        if constexpr (HasMass<Bare>) {
            return productOf(static_cast<RealOf<Number>>(stored<RowKinds<Bare, N>>().rateFactor[c]), slope);
        } else {
            return slope;
        }
    }

    /// As WithSwitchTimes has it.
    template <class Time, class State>
    EAGLE_INLINE Time nextSwitch(const Time& date, const State& y, const Time& way) const {
        const auto ask = [&](const auto&... arguments) { return Calls<System>::nextSwitch(system, arguments...); };
        return withColumns(Unchanged{}, ask, date, y, way);
    }

    template <class Time, class State> EAGLE_INLINE auto switchHeights(const Time& t, const State& y) const {
        Vec<Time, switches> heights;
        callInPiece(typename Bare::Heights{}, t, y, heights);
        return heights;
    }

    template <class Visit> EAGLE_INLINE void forEvents(const Visit& visit) const {
        Calls<System>::forEvents(system, visit);
    }

    template <class Visit> EAGLE_INLINE void forSchedules(const Visit& visit) const {
        Calls<System>::forSchedules(system, visit);
    }

    template <class Function> EAGLE_INLINE auto ofColumns(const Function& function) const {
        return withColumns(Unchanged{}, function);
    }

    /// Where an event or a schedule that fires now ends its sample, by its count.
    template <class Mask, class Event> EAGLE_INLINE Mask isLast([[maybe_unused]] const Event& event) const {
        if constexpr (decltype(event.response)::counted) {
            return journal.count(Calls<Event>::counters - 1) + 1U == event.response.last;
        } else {
            return false;
        }
    }

    /// Calls the action of an event or a schedule for these lanes, and returns their statuses.
    template <class Event, class Mask, class Moment, class State, class... More>
    EAGLE_INLINE auto respond(const Event& event, const Mask& lanes, const Moment& date, State& y,
                              const More&... more) const {
        Shaped<Status, TimeOf<State>> status = Status::Running;
        State changed = y;
        const eagle::detail::OnlyLanes<Mask> only(lanes);
        using Answer = decltype(withColumns(Unchanged{}, event.response.action, date, changed, more...));
        if constexpr (stl::is_void_v<Answer>) {
            withColumns(Unchanged{}, event.response.action, date, changed, more...);
        } else {
            static_assert(eagle::detail::isStatus<Answer>, "an action returns a Status, or nothing");
            status = withColumns(Unchanged{}, event.response.action, date, changed, more...);
        }
        assign(lanes, y, changed);
        return select(status == Status::Running && isLast<Mask>(event), Status::Stopped, status);
    }

    /// Logs and counts it, if it asks for that.
    template <class Event, class Mask, class Dates, class State>
    EAGLE_INLINE void note([[maybe_unused]] const Event& event, [[maybe_unused]] const Mask& lanes,
                           [[maybe_unused]] const Dates& date, [[maybe_unused]] const State& y) const {
        using Response = decltype(event.response);
        if constexpr (Response::logged) journal.log(Calls<Event>::logs - 1, lanes, date, y);
        if constexpr (Response::counted) journal.count(Calls<Event>::counters - 1) += convert<stl::uint32_t>(lanes);
    }

    /// What the observer makes of a state, in these lanes.
    template <class Seen, class Mask, class Dates, class State>
    EAGLE_INLINE Seen observe(const Mask& lanes, const Dates& date, const State& y) const {
        const eagle::detail::OnlyLanes<Mask> only(lanes);
        Seen seen{};
        withColumns(Unchanged{}, Calls<System>::observer(system), date, y, seen);
        return seen;
    }

    /// The plain value of an event's function. An infinity is made finite, so that differences mean something.
    template <class Event, class Time, class State>
    EAGLE_INLINE Time height(const Event& event, const Time& t, const State& y) const {
        using Real = Element<Time>;
        const auto value = plain(call(event.function, t, y));
        static_assert(stl::is_floating_point_v<Element<stl::remove_const_t<decltype(value)>>>,
                      "an event's function returns a real number that passes through zero, not a condition");
        constexpr Real limit = veryLarge<Real> / 16;
        const Time g = sumOf(Time(value), Real(0));  // the value may be a product, which no later sum may absorb
        return select(g > limit, limit, select(g < -limit, -limit, g));
    }

private:
    // The calls of a larger system share one copy of it. But on a GPU, what a call can reach cannot stay in registers.
#ifdef __CUDA_ARCH__
    static constexpr int mostInline = mostInRegisters;
#else
    static constexpr int mostInline = Costly<Bare> ? 0 : 6;
#endif

    template <class Change, class Function, class Time, class... Arguments>
    EAGLE_INLINE auto changedInPiece(const Change& change, const Function& function, const Time& t,
                                     Arguments&... arguments) const {
        Date<Time> moment = clock.dateOf(t);
        if constexpr (timed)
            moment = moment - plain(moment) + aether::clamp(plain(moment), piece.earliest, piece.latest);
        const Date<Time>& date = moment;
        if constexpr (switches > 0) {
            return withColumns(change, function, date, arguments..., piece.sides);
        } else {
            return withColumns(change, function, date, arguments...);
        }
    }

    template <class Time, class State, class Change>
    EAGLE_INLINE void slopeInline(const Time& t, const State& y, State& dydt, const Change& change) const {
        if constexpr (!Costly<Bare>) dydt = State{};  // traced code sets every component
        static_assert(stl::is_void_v<decltype(changedInPiece(change, Calls<System>::bare(system), t, y, dydt))>,
                      "a system writes its slope into dydt, and returns nothing");
        changedInPiece(change, Calls<System>::bare(system), t, y, dydt);
        if constexpr (RowKinds<Bare, N>::value.hasSums) addUpConstraints(dydt);
    }

    template <class Time, class State, class Change>
    EAGLE_FLATTEN EAGLE_OUT_OF_LINE void slopeApart(const Time& t, const State& y, State& dydt,
                                                    const Change& change) const {
        slopeInline(t, y, dydt, change);
    }

    template <class State> EAGLE_INLINE static void addUpConstraints(State& dydt) {
        const auto& sums = stored<typename RowKinds<Bare, N>::Sums>();
        forComponents<State>([&](int row) {
            if (sums.pivot[row] >= 0) return;
            forComponents<State>([&](int c) {
                const auto weight = static_cast<RealOf<State>>(sums.weights[row * N + c]);
                if (c < row && weight != 0) dydt[row] = sumOf(dydt[row], productOf(weight, dydt[c]));
            });
        });
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
