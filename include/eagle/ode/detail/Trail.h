// Writes down the way that each sample of a traced solve has gone, so that python/eagle/_trace/trail.py can follow it
// again with derivatives. That file says what a row holds.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/gradient/detail/Workspace.h>
#include <eagle/ode/detail/Equations.h>
#include <eagle/ode/detail/Resolving.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

enum class Leg : stl::uint8_t { Move, Save, Event, Schedule, Switch, End };

/// What a move has crossed: a jump in the slope that no switch or event accounts for, or one that also follows the
/// state.
enum class Crossed : stl::uint8_t { Nothing, Jump, JumpOfState };

/// How a switch has changed its side. While its branch is not taken, its side is the positive one.
enum class SideChange : stl::uint8_t { WithBranch = 2, Seen = 3 };

/// Whether a switch's row is at a switch time, or so soon after one that an earlier row has counted all that are near.
enum class Timing : stl::uint8_t { Apart, Covered, OnTime };

template <class Number, class Enum> EAGLE_INLINE Number codeOf(Enum value) { return Number(static_cast<int>(value)); }

/// A solve without room for a row only counts them. With no room at all, it takes the steps of a plain solve.
template <class Samples> struct TrailMemory {
    double* rows;
    stl::size_t room;  // in doubles

    // These have an entry for each sample.
    const stl::uint32_t* firstRows;
    stl::uint32_t* counts;
    double* starts;   // of the span
    double* covered;  // the date of the latest switch, or up to which its row counts switch times
    double* stops;    // the time at which a rule has stopped the plain solve, or NaN, or `atRoot`

    Samples sample;
};

template <class Doubles, class Integers, class Samples>
EAGLE_INLINE TrailMemory<Samples> trailMemory(const Doubles& rows, const Integers& firstRows, const Integers& counts,
                                              const Doubles& dates, const Samples& sample) {
    using eagle::detail::Workspace;
    return {Workspace::of(rows),
            rows.size(),
            Workspace::of(firstRows),
            Workspace::of(counts),
            Workspace::of(dates),
            Workspace::of(dates) + counts.size(),
            Workspace::of(dates) + 2 * counts.size(),
            sample};
}

/// The outermost wrapper. `trail(columns...)` gives a TrailMemory, and `Memory` has the constants of a Trail.
template <class System, class Memory> struct WithTrail {
    System system;
    Memory trail;
};

template <class System, class Memory>
EAGLE_HD constexpr WithTrail<System, Memory> withTrail(System system, Memory trail) {
    return {system, trail};
}

/// The rows of one trial.
template <class Equations, class State, bool IsAdaptive> class Trail {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    using Dates = Date<Time>;
    using Memory = decltype(stl::declval<Equations>().system.trail);

public:
    /// Whether the tracer has seen that the slope might jump, or all but jump, where no switch stops the step.
    static constexpr bool seeksJumps = Memory::seeksJumps;
    /// Whether its steps are then to resolve fronts.
    static constexpr bool resolves = Memory::resolves;

    /// `ahead` is how far the sample is beyond a float's clock.
    EAGLE_INLINE Trail(const Equations& equations, const Trial<State>& trial, const Time& ahead, const Mask& isFirst)
        : equations_(equations), trial_(trial), piece_(equations.piece), ahead_(ahead), from_(start()), y_(trial.y) {
        forSamples(isFirst, [&](int lane, stl::size_t sample) {
            memory().counts[sample] = 0;
            memory().starts[sample] = getLane(from_, lane);
            memory().covered[sample] = notANumber<double>;
            if (!isRefined()) memory().stops[sample] = notANumber<double>;
        });
    }

    /// The controller by which a stepper judges its trial.
    template <bool IsStiff, class Controller> EAGLE_INLINE auto resolving(const Controller& plain) {
        const Mask isOn = isRefined() ? ofSamples(memory().stops) != atRoot : Mask(false);
        return Resolving<Controller, Equations, Time, IsStiff>{
            plain, plain.absTol, isOn, convert<RealOf<State>>(sinceStart(from_)), isUnresolved_};
    }

    /// Refined steps go just as far as a stop rule has let the plain ones go.
    EAGLE_INLINE void shorten(Trial<State>& trial) const {
        if (!isRefined()) return;
        const Time stop = convert<RealOf<State>>(ofSamples(memory().stops));
        const Mask passes = signOf(trial.h) * (stop - trial.t) > 0 && signOf(trial.h) * (trial.nextTime - stop) > 0;
        trial.nextTime = select(passes, stop, trial.nextTime);
        trial.h = select(passes, stop - trial.t, trial.h);
    }

    /// What becomes of that rule's answer at t. A sample that it has stopped at a root keeps the plain steps:
    /// others would find that root a little apart, where the rule might answer otherwise.
    template <class Statuses>
    EAGLE_INLINE Statuses heed(const Statuses& answer, const Mask& lanes, const Time& t, const Mask& isAtRoot) const {
        if (isRefined()) {
            const Dates stop = ofSamples(memory().stops);
            return select(stop == convert<double>(t), Status::Stopped, select(stop == atRoot, answer, Status::Running));
        }
        const Dates stop = select(isAtRoot, Dates(atRoot), convert<double>(t));
        forSamples(lanes && answer != Status::Running,
                   [&](int lane, stl::size_t sample) { memory().stops[sample] = getLane(stop, lane); });
        return answer;
    }

    /// Whether its rows are written, and not just counted.
    EAGLE_INLINE bool isWritten() const { return memory().room >= width; }

    /// The start of the span counts, since a slope such as sign(t) may jump there.
    EAGLE_INLINE Mask startsAtSwitch() const {
        return sinceStart(start()) == 0 || convert<double>(trial_.h) * (start() - ofSamples(memory().covered)) <= 0;
    }

    /// Where the step has crossed such a jump, and where that follows the state. A root accounts for a front.
    EAGLE_INLINE void noteJumps(const Mask& any, Mask ofState, const Mask& isAtRoot) {
        ofState |= isUnresolved_ && !any && !isAtRoot;
        crossed_ = select(ofState, codeOf<Time>(Crossed::JumpOfState),
                          select(any, codeOf<Time>(Crossed::Jump), codeOf<Time>(Crossed::Nothing)));
    }

    /// An adaptive method's way goes on from each output. A fixed step stays whole.
    template <class Dense, class Places>
    EAGLE_INLINE void save(const Mask& lanes, const Dense& dense, const Places& output, const Dates& date,
                           const State& y) {
        advance(lanes, Leg::Save, output, dense, equations_.clock.timeOf(date), date);
        if constexpr (IsAdaptive) {
            from_ = select(lanes, date, from_);
            assign(lanes, y_, y);
        }
    }

    /// Of the trials that solve constraints, only the last counts, which leaves the state as it is.
    template <class Dense> EAGLE_INLINE void move(const Mask& lanes, const Dense& dense, const Time& t) const {
        Mask stays = true;
        forComponents<State>([&](int c) { stays &= component(trial_.next, c) == component(trial_.y, c); });
        advance(lanes && (trial_.h != 0 || stays), Leg::Move, crossed_, dense, t, dateOf(t));
    }

    /// `slope` is the one with which the sample has come to this state.
    template <class Detail = double>
    EAGLE_INLINE void note(const Mask& lanes, Leg leg, int which, const Dates& date, const State& y, const State& slope,
                           const Detail& detail = 0) const {
        put(lanes, leg, which, date, detail, y, slope);
    }

    /// For the samples of these lanes, which are at a switch, some of them `onTime`. `changes` is as StateSwitches
    /// gives it, and takes the place of the row's sides. Switch times share a row if rounding could put them in either
    /// order; the solver stops both before and after one that it leaves in doubt.
    template <class Sides>
    EAGLE_INLINE void cross(const Mask& lanes, const Mask& onTime, const Mask& fired, const Sides& changes,
                            const Dates& date, const State& y, const State& slope) {
        const Dates clock = hasOrigin<Time> ? convert<double>(aether::abs(trial_.t)) : Dates(0);
        const Dates elapsed = aether::max(sinceStart(date), clock) + convert<double>(aether::abs(trial_.h));
        const Dates doubt = doubtAt(date, y);
        const Dates reach = aether::max(multiplyAdd(0x1p-30, elapsed, 0x1p-43 * aether::abs(date)), 8 * doubt);
        const Dates ahead = select(equations_.clock.to < trial_.t, -reach, reach);
        const Dates beyond = signOf(ahead) * (date - ofSamples(memory().covered));
        const Dates gap = Equations::switches > 0 ? narrowestRamp * elapsed : Dates(0);
        if (const Mask isBrief = lanes && !fired && doubt <= 0 && beyond < gap; aether::any(isBrief)) {
            const Mask isRamp = isBrief && (isSteep(trial_.dydt, slope) || (onTime && isSteepInTime(y)));
            note(isRamp, Leg::Move, static_cast<int>(Crossed::JumpOfState), date, y, slope, date);
        }

        const Mask isNew = !(beyond < 0);
        const Dates covered = select(onTime, date + ahead, date);
        forSamples(lanes && isNew,
                   [&](int lane, stl::size_t sample) { memory().covered[sample] = getLane(covered, lane); });
        Mask hasChanged = false;
        loop<Equations::switches>(0, [&](int k) {
            piece_.sides[k] = select(changes[k] != 0, changes[k], piece_.sides[k]);
            hasChanged |= changes[k] != 0;
        });
        const Time timing = select(isNew, select(onTime, codeOf<Time>(Timing::OnTime), codeOf<Time>(Timing::Apart)),
                                   codeOf<Time>(Timing::Covered));
        put((onTime && isNew) || hasChanged, Leg::Switch, timing, date, ahead, y, slope);
    }

private:
    static constexpr stl::size_t width = Memory::width;
    static constexpr bool drifts = hasOrigin<Time> && Equations::timed;
    static constexpr double atRoot = veryLarge<double>;

    // Of the elapsed time. Rounding spoils the derivatives across a shorter ramp between two switches on the state. One
    // between switch times that share a row would count twice.
    static constexpr double narrowestRamp = hasOrigin<Time> ? 0x1p-17 : 0x1p-36;

    template <class X> EAGLE_INLINE static auto getLane(const X& x, int lane) {
        return aether::detail::getLane(x, lane);
    }

    EAGLE_INLINE auto memory() const { return equations_.ofColumns(equations_.system.trail); }
    EAGLE_INLINE bool isRefined() const { return memory().room > 0; }

    EAGLE_INLINE Dates start() const {
        const Dates date = equations_.clock.dateOf(trial_.t);
        return drifts ? date + convert<double>(ahead_) : date;
    }

    /// The date of the state that the trial has at t.
    EAGLE_INLINE Dates dateOf(const Time& t) const {
        if constexpr (drifts) {
            return start() + convert<double>(select(t == trial_.nextTime, trial_.h, t - trial_.t));
        } else {
            return equations_.clock.dateOf(t);
        }
    }

    EAGLE_INLINE Dates sinceStart(const Dates& date) const { return aether::abs(date - ofSamples(memory().starts)); }

    EAGLE_INLINE Dates doubtAt([[maybe_unused]] const Dates& date, [[maybe_unused]] const State& y) const {
        if constexpr (Equations::timed) {
            return equations_.withColumns(Unchanged{}, typename Memory::Doubt{}, date, y);
        } else {
            return 0;
        }
    }

    /// Whether a slope has changed by a hundredth.
    EAGLE_INLINE static Mask isSteep(const State& before, const State& slope) {
        Time change = 0;
        Time size = 0;
        forComponents<State>([&](int c) {
            change += aether::abs(component(slope, c) - component(before, c));
            size += aether::abs(component(slope, c));
        });
        return 100 * change > size;
    }

    /// The same across the trial's piece, in which a float's clock may stand still.
    EAGLE_INLINE Mask isSteepInTime([[maybe_unused]] const State& y) const {
        if constexpr (drifts) {
            const auto next = equations_.piece;
            State slopes[2];
            loop<2, 0>(0, [&](int k) {  // which compiles one slope
                const Dates date = k == 0 ? piece_.earliest : piece_.latest;
                equations_.piece = {date, date, piece_.sides};
                slopes[k] = equations_.slope(trial_.t, y);
            });
            equations_.piece = next;
            return isSteep(slopes[0], slopes[1]);
        } else {
            return false;
        }
    }

    template <class Visit> EAGLE_INLINE void forSamples(const Mask& lanes, const Visit& visit) const {
        eagle::detail::Workspace::forSamples(lanes, memory().sample,
                                             [&](int lane) { visit(lane, getLane(memory().sample, lane)); });
    }

    template <class T> EAGLE_INLINE auto ofSamples(const T* values) const {
        return aether::detail::fromLanes<T, aether::detail::widthOf<Time>>(
            [&](int lane) { return values[getLane(memory().sample, lane)]; });
    }

    template <class Which, class Dense>
    EAGLE_INLINE void advance(const Mask& lanes, Leg leg, const Which& which, [[maybe_unused]] const Dense& dense,
                              [[maybe_unused]] const Time& t, const Dates& to) const {
        if constexpr (requires { dense.dW; }) {
            put(lanes, leg, which, from_, to, y_, trial_.dydt, dense.incrementUpTo(t));
        } else if constexpr (IsAdaptive) {
            put(lanes, leg, which, from_, to, y_, trial_.dydt);
        } else {
            put(lanes, leg, which, from_, to, y_, trial_.dydt, dateOf(trial_.nextTime));
        }
    }

    template <class... Parts> EAGLE_INLINE void put(const Mask& lanes, Leg leg, const Parts&... parts) const {
        forSamples(lanes, [&](int lane, stl::size_t sample) {
            const stl::size_t first = (stl::size_t{memory().firstRows[sample]} + memory().counts[sample]++) * width;
            if (first + width > memory().room) return;
            double* next = memory().rows + first;
            const auto write = [&]<class Part>(const Part& part) {
                forComponents<Part>([&](int c) { *next++ = getLane(component(part, c), lane); });
            };
            write(static_cast<int>(leg));
            if constexpr (Equations::timed) write(Vec<Dates, 2>{piece_.earliest, piece_.latest});
            if constexpr (Equations::switches > 0) write(piece_.sides);
            (write(parts), ...);
        });
    }

    const Equations& equations_;
    const Trial<State>& trial_;
    stl::remove_reference_t<decltype(Equations::piece)> piece_;
    Time ahead_;
    Dates from_;
    State y_;
    Time crossed_ = 0;
    Mask isUnresolved_ = false;
};

/// Stands in for it in a solve without one.
struct Trackless {
    static constexpr bool seeksJumps = false;
    static constexpr bool resolves = false;

    template <class... Unused> EAGLE_INLINE explicit Trackless(const Unused&...) {}
};

template <class Equations, class State, bool IsAdaptive>
using TrailOf = stl::conditional_t<Equations::trails, Trail<Equations, State, IsAdaptive>, Trackless>;

}  // namespace eagle::ode::detail::inline EAGLE_ABI

namespace eagle::ode::detail {

template <class System, class Memory> inline constexpr bool leavesTrail<WithTrail<System, Memory>> = true;

template <class System, class Memory> struct Calls<WithTrail<System, Memory>> : Wrapped<System> {
    static constexpr bool stops = Calls<System>::stops;

    template <class Time, class State, class... Columns>
    static constexpr bool accepts = Calls<System>::template accepts<Time, State, Columns...>;
};

}  // namespace eagle::ode::detail
