// The one assembly of the step body and its hidden columns. A typed call makes it on the host, and a plugin in its own
// code.
#pragma once

#include <eagle/ode/detail/CheckTypes.h>
#include <eagle/ode/detail/JournalView.h>
#include <eagle/ode/detail/SaveView.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using eagle::detail::CpuThread;
using eagle::detail::LocalView;

template <class Method, class State>
EAGLE_INLINE auto controllerFor(const EagleSolveSlot& solve, [[maybe_unused]] const double* absTol) {
    using Real = RealOf<State>;
    if constexpr (Adaptive<Method>) {
        AdaptiveController<Real, componentCount<State>, Method::order> controller{};
        controller.relTol = static_cast<Real>(solve.relTol);
        controller.mayBeHopeless = controller.relTol < controller.roundOff;
        controller.firstStep = static_cast<Real>(solve.firstStep);
        controller.largestShare = static_cast<Real>(solve.step);
        forComponents<State>([&](int c) { controller.absTol[c] = static_cast<Real>(absTol[c]); });
        return controller;
    } else {
        return FixedController<Real>{static_cast<Real>(solve.step)};
    }
}

/// What a sample remembers of a step with noise that an event has cut short.
template <class Method, class System, class State> EAGLE_INLINE auto remainderView() {
    if constexpr (Noisy<Method> && Calls<System>::events > 0) {
        return LocalView<Remainder<decltype(Method::noise), State>>{};
    } else {
        return ConstantView<RealOf<State>>{};
    }
}

template <class System, class State>
EAGLE_INLINE auto journalView([[maybe_unused]] const EagleSolveSlot& solve, [[maybe_unused]] CpuThread thread) {
    if constexpr (Calls<System>::logs + Calls<System>::counters > 0) {
        return JournalView<State, Calls<System>::logs, Calls<System>::counters>{solve.logs, thread};
    } else {
        return ConstantView<RealOf<State>>{};
    }
}

/// The view of a column that has one value for all samples, as a constant.
template <class Real, class View> EAGLE_INLINE auto constant([[maybe_unused]] const View& view) {
    using Value = typename View::template State<1>;
    if constexpr (stl::is_same_v<Value, Unused>) {
        return ConstantView<Real>{};
    } else {
        return ConstantView<Real, Value>{{}, view.load(eagle::detail::onlySample(0))};
    }
}

/// The views are those of the noise's Random if the method has one, of y, and of the system's columns. A `Plain` solve
/// has one span for all samples, and saves nothing.
template <bool Plain, class State, class Method, class System, class First, class... Rest>
EAGLE_INLINE auto solverJob(const Method& method, const System& system, const EagleSolveSlot& solve,
                            const double* absTol, CpuThread thread, const First& first, const Rest&... rest) {
    using Real = RealOf<State>;
    using Controller = decltype(controllerFor<Method, State>(solve, absTol));
    constexpr bool stops = Calls<System>::stops;
    const EndsView<Real> ends = endsView<Real>(solve, stops);
    const auto dates = datesView<stops>(ends.spans);

    // A slope of NaN tells the step to find the real one.
    LocalView<State> slope{};
    component(slope.start, 0) = notANumber<Real>;

    constexpr int events = Calls<System>::events;
    constexpr int schedules = Calls<System>::schedules;
    using Signs = MemoryIf<KeepsSigns<Method, System>, Real, stl::uint32_t>;
    using Seams = MemoryIf<hasSeams<System, State>, Real, SeamMemory<Real, switchCount<System>()>>;
    using Marks = MemoryIf<(events > 0), Real, EventMemory<Real, events>>;
    using Agendas = MemoryIf<(schedules > 0), Real, ScheduleMemory<schedules>>;
    const auto assemble = [&](const auto& endsColumn, const auto& datesColumn, const auto& outputs,
                              const auto&... own) {
        return eagle::detail::jobOf(
            Step<Method, System, Controller>{method, system, controllerFor<Method, State>(solve, absTol)},
            ClockView<Real>{{}, ends.spans, static_cast<double*>(solve.time)}, LocalView<typename Controller::Memory>{},
            slope, eagle::detail::OutputView<Vec<stl::uint32_t, 2>>{{{}, solve.counts, solve.length}, {}}, endsColumn,
            datesColumn, Signs{}, Seams{}, Marks{}, remainderView<Method, System, State>(), Agendas{},
            journalView<System, State>(solve, thread), outputs, own...);
    };
    const auto withSpans = [&](const auto&... own) {
        if constexpr (Plain) {
            return assemble(constant<Real>(ends), constant<Real>(dates), ConstantView<Real>{}, own...);
        } else {
            const SaveView<typename Calls<System>::template Seen<State>> outputs{
                ends.spans,      static_cast<const double*>(solve.saveAt),    {solve.ownTimes},
                solve.saveCount, static_cast<Component<State>*>(solve.saved), solve.counts + 2 * solve.length,
                solve.length};
            return assemble(ends, dates, outputs, own...);
        }
    };
    if constexpr (Noisy<Method>) {
        return withSpans(NoiseView<stl::remove_cvref_t<decltype(first)>>{first}, rest...);
    } else {
        return withSpans(ConstantView<Real>{}, first, rest...);
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
