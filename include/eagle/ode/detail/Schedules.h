// Ends a trial at the next time of the system's schedules, and does what is due then.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/ode/detail/Agenda.h>
#include <eagle/ode/detail/Trail.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What a sample remembers of each schedule: its Agenda, whose last member is 0 at the start, and then 1 or -1.
template <int Count> using ScheduleMemory = Vec<double, 3 * Count>;

template <class Equations, class State, class Memory> class Schedules {
    using Time = TimeOf<State>;
    using Mask = MaskOf<Time>;
    using Dates = Date<Time>;
    using Statuses = Shaped<Status, Time>;

public:
    EAGLE_INLINE Schedules(const Equations& equations, Memory& memory, const Time& t)
        : equations_(equations), memory_(memory), way_(select(equations.clock.to < t, Time(-1), Time(1))) {
        const Mask starting = memory[2] == 0;
        if (!aether::any(starting)) [[likely]]
            return;
        const Dates first = convert<double>(way_) * equations.clock.dates[0];
        equations.forSchedules([&](int s, const auto& schedule) {
            const auto list = listOf(schedule);
            keep(s, starting, Agenda<Dates>::from(first, starting, lengthOf(list), keysOf(list)));
        });
    }

    /// A trial that would end within rounding of the next time is stretched to it. Returns the lanes that are there
    /// already, whose trial has no length.
    EAGLE_INLINE Mask shorten(Trial<State>& trial) const {
        const Dates key = firstKey();
        const Time due = timeOf(key);
        const Mask stops = isInSpan(key) && way_ * (due - trial.nextTime) <= shortestStep(trial.nextTime);
        const Mask there = stops && way_ * (due - trial.t) <= 0;
        trial.nextTime = select(stops, select(there, trial.t, due), trial.nextTime);
        trial.h = trial.nextTime - trial.t;
        return there;
    }

    /// Calls the actions that are due at t in these lanes, in the order of their times, and at equal times from the
    /// innermost schedule. Returns the lanes in which there were any.
    template <class Trail>
    EAGLE_INLINE Mask act(const Mask& lanes, const Time& t, State& y, Statuses& status,
                          [[maybe_unused]] const Trail& trail) {
        Mask acted = false;
        for (;;) {
            const Dates key = firstKey();
            Mask due = lanes && status == Status::Running && isInSpan(key) && way_ * (timeOf(key) - t) <= 0;
            if (!aether::any(due)) [[likely]]
                return acted;
            acted = acted || due;
            equations_.forSchedules([&](int s, const auto& schedule) {
                Agenda<Dates> agenda{memory_[3 * s], memory_[3 * s + 1], memory_[3 * s + 2] > 0};
                const Mask own = due && agenda.key == key;
                if (!aether::any(own)) return;
                due = due && !own;
                const Dates date = convert<double>(way_) * key;
                const auto j = convert<int>(agenda.index);
                const State before = y;
                if constexpr (Equations::trails) trail.note(own, Leg::Schedule, s, date, y, equations_.slope(t, y), j);
                status = select(own, equations_.respond(schedule, own, date, y, j), status);
                equations_.note(schedule, own, date, before);
                const auto list = listOf(schedule);
                agenda.advance(own, lengthOf(list), keysOf(list));
                keep(s, own, agenda);
            });
        }
    }

private:
    template <class Schedule> EAGLE_INLINE auto listOf(const Schedule& schedule) const {
        if constexpr (aether::detail::isVec<decltype(schedule.times)>) {
            return schedule.times;
        } else {
            return equations_.ofColumns(schedule.times);
        }
    }

    template <class List> EAGLE_INLINE auto keysOf(const List& list) const {
        return [&list, &ends = equations_.clock.dates, way = convert<double>(way_)](const Dates& j, const Mask& lanes)
                   EAGLE_ALWAYS { return Dates(way * timeIn(list, j, lanes, ends)); };
    }

    EAGLE_INLINE void keep(int s, const Mask& lanes, const Agenda<Dates>& agenda) {
        memory_[3 * s] = select(lanes, agenda.key, memory_[3 * s]);
        memory_[3 * s + 1] = select(lanes, agenda.index, memory_[3 * s + 1]);
        memory_[3 * s + 2] = select(lanes, select(agenda.inOrder, Dates(1), Dates(-1)), memory_[3 * s + 2]);
    }

    EAGLE_INLINE Dates firstKey() const {
        Dates key = memory_[0];
        loop<Equations::schedules>(1, [&](int s) { key = aether::min(key, memory_[3 * s]); });
        return key;
    }

    /// A time at the very end is left to a solve that goes on from there.
    EAGLE_INLINE Mask isInSpan(const Dates& key) const {
        return key < aether::min(convert<double>(way_) * equations_.clock.dates[1], Agenda<Dates>::never);
    }

    EAGLE_INLINE Time timeOf(const Dates& key) const { return equations_.clock.timeOf(convert<double>(way_) * key); }

    const Equations& equations_;
    Memory& memory_;
    Time way_;
};

/// The same calls, for a system without any.
template <class Time> struct Unscheduled {
    template <class... Unused> EAGLE_INLINE explicit Unscheduled(const Unused&...) {}
    template <class Trial> EAGLE_INLINE static MaskOf<Time> shorten(const Trial&) { return false; }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
