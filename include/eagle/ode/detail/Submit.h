// Turns a call of solve into the step body and its columns, and hands them to runUntilDone.
#pragma once

#include <eagle/ode/EulerMaruyama.h>
#include <eagle/ode/detail/Prepare.h>
#include <eagle/ode/detail/StepFor.h>
#include <eagle/random/Tally.h>
#include <eagle/run/RunUntilDone.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// The columns that Step takes before y.
inline constexpr int hiddenColumns = 10;

/// A hidden column whose memory has already been declared.
template <class View> struct Bound {
    View view;
};

template <class View> View viewOf(Binder& binder, const Bound<View>& column) {
    binder.next();
    return column.view;
}

template <class View> Bound<View> bound(const View& view) { return {view}; }

template <class Real> inline constexpr Bound<ConstantView<Real>> unused{};

/// The view of a column that has one value for all samples, as a constant.
template <class Real, class View> auto constant([[maybe_unused]] const View& view) {
    using Value = typename View::template State<1>;
    if constexpr (std::is_same_v<Value, Unused>) {
        return unused<Real>;
    } else {
        return bound(ConstantView<Real, Value>{{}, view.load(eagle::detail::onlySample(0))});
    }
}

template <class Real> struct NoiseColumn {
    eagle::detail::RandomColumn<Real> streams;
};

template <class Real> NoiseView<Real> viewOf(Binder& binder, const NoiseColumn<Real>& column) {
    return {viewOf(binder, column.streams)};
}

template <class Method> Method inKernel(const Method& method) { return method; }
template <class Noise> Stochastic<Noise> inKernel(const EulerMaruyama<Noise>& method) { return {method.noise}; }

template <class Real, class Method> auto randomColumn([[maybe_unused]] const Method& method, std::size_t samples) {
    if constexpr (Noisy<Method>) {
        if (method.random.size() != samples) {
            eagle::detail::fail(solveName, "the Random has ", method.random.size(), " streams, but y has ", samples,
                                " samples");
        }
        return NoiseColumn<Real>{method.random.template as<Real>()};
    } else {
        return unused<Real>;
    }
}

template <class Controller> auto memoryColumn(const Controller& /*controller*/) {
    return local(typename Controller::Memory{});
}

template <class Column>
inline constexpr bool hasEffects = std::is_same_v<Column, Random> || std::is_same_v<Column, Tally>;
template <class T> inline constexpr bool hasEffects<eagle::detail::RandomColumn<T>> = true;

template <bool Plain, class Method, class System, class State, class... Columns>
auto submit(Binder& binder, const Method& method, const System& system, const Options& options, const Array<State>& y,
            const Columns&... columns) {
    static_assert(aether::detail::Continuous<aether::detail::Plain<Component<State>>>,
                  "the state is a float, a double, a SoftDouble or a Dual, or a Vec of them");
    static_assert(!(hasEffects<Columns> || ...),
                  "a system and its events are also called on trial states, so they cannot draw or deposit. Give noise "
                  "to EulerMaruyama, and keep a sum in a component of y, to tally afterwards");
    using Real = RealOf<State>;
    using Count = std::uint32_t;
    using KernelMethod = decltype(inKernel(method));
    checkTypes<KernelMethod, System, State, eagle::detail::Argument<eagle::detail::ViewOf<Columns>, 1>...>();

    const std::size_t n = y.size();
    const Clocks<Real> clocks(binder, options, Calls<System>::stops, n, Plain ? 2 : 3);
    const Pacing pacing = pacingFor<Real>(options, Method::name, Adaptive<Method>, componentCount<State>);
    const auto step = stepFor<State>(inKernel(method), system, pacing, pacing.absTol.data());
    const eagle::detail::OutputView<Vec<Count, 2>> trials{{{}, clocks.counts(0).data(), n}, {}};
    binder.operation.stepLimitAdvice = stepLimitAdvice(Adaptive<Method>, Stiff<Method>);

    const auto run = [&](const auto& ends, const auto& dates, const auto& outputs) {
        const Outcome outcome = eagle::detail::runUntilDone(
            binder, step, {options.maxSteps, options.progress},
            bound(ClockView<Real>{{}, clocks.spans, clocks.time().data()}), memoryColumn(step.controller),
            local(noSlope<State>()), bound(trials), ends, dates, bound(eventMemoryView<System, State>()),
            bound(remainderView<KernelMethod, System, State>()), outputs, randomColumn<Real>(method, n), y, columns...);
        return Solution<Real>{outcome, clocks.time(), clocks.counts(0), clocks.counts(1)};
    };
    if constexpr (Plain) {
        return run(constant<Real>(clocks.ends(pacing)), constant<Real>(datesView<Calls<System>::stops>(clocks.spans)),
                   unused<Real>);
    } else {
        const SavedStates states = newSavedStates(binder, options, n, sizeof(State));
        const SaveView<State> outputs{clocks.spans,
                                      uploadOutputTimes(binder, options, states.reversed),
                                      states.count,
                                      static_cast<Component<State>*>(states.buffer.memory.get()),
                                      clocks.counts(2).data(),
                                      n};
        return SavedSolution<State>(
            run(bound(clocks.ends(pacing)), bound(datesView<Calls<System>::stops>(clocks.spans)), bound(outputs)),
            clocks.counts(2), states);
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
