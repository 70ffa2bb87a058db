// Turns a call of solve into the step body and its columns, and hands them to runUntilDone.
#pragma once

#include <eagle/ode/EulerMaruyama.h>
#include <eagle/ode/Solution.h>
#include <eagle/ode/detail/CheckOptions.h>
#include <eagle/ode/detail/Step.h>
#include <eagle/random/Tally.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using eagle::detail::Binder;
using eagle::detail::Buffer;

/// The columns that Step takes before y.
inline constexpr int hiddenColumns = 8;

/// A hidden column whose memory has already been declared.
template <class View> struct Bound {
    View view;
};

template <class View> View viewOf(Binder& binder, const Bound<View>& column) {
    binder.next();
    return column.view;
}

template <class Real> inline constexpr Bound<ConstantView<Real>> unused{};

/// Memory that the solve fills for each sample that it covers.
inline Buffer newResult(Binder& binder, std::size_t length, std::size_t elementBytes) {
    const Buffer buffer = binder.allocate(length, elementBytes);
    binder.operation.touch(buffer.memory, buffer.bytes, true);
    binder.results.emplace_back(static_cast<std::byte*>(buffer.memory.get()), buffer.bytes);
    return buffer;
}

template <class Real> TimeSource<Real> sourceOf(Binder& binder, const char* name, const Moment& moment) {
    TimeSource<Real> source{static_cast<Real>(moment.value), nullptr, nullptr, moment.stride};
    if (!moment.buffer) return source;
    binder.own(name, *moment.buffer, false);
    if (moment.isFloat) {
        source.floats = static_cast<const float*>(moment.buffer->memory.get());
    } else {
        source.doubles = static_cast<const double*>(moment.buffer->memory.get());
    }
    return source;
}

/// The table of a SaveView. A time that only rounding puts beyond a shared `to`, as with k * 0.1, is taken as `to`.
template <class Real> const Real* uploadOutputTimes(Binder& binder, const Options& options, bool reversed) {
    const std::size_t count = options.saveAt.size();
    if (count == 0) return nullptr;
    const double to = options.to.value;
    const double slack = options.to.buffer ? 0 : 4 * epsilon<double> * std::abs(to);
    std::vector<Real> times(2 * count + 2, notANumber<Real>);
    for (std::size_t k = 0; k < count; ++k) {
        const double time = options.saveAt[reversed ? count - 1 - k : k];
        times[k] = times[2 * count - k] = static_cast<Real>(std::abs(time - to) < slack ? to : time);
    }
    const Array<Real> table(binder.device(), times);
    binder.own("saveAt", eagle::detail::Handles::buffer(table), false);
    return table.data();
}

template <class Method, class State> auto paceFor(const Options& options) {
    using Real = RealOf<State>;
    constexpr int n = componentCount<State>;
    if constexpr (Adaptive<Method>) {
        OptionChecks<Real>(options).adaptive(Method::name, n);
        AdaptivePace<Real, n, Method::order> pace{};
        pace.relTol = static_cast<Real>(options.relTol);
        pace.mayBeHopeless = pace.relTol < pace.roundOff;
        pace.firstStep = static_cast<Real>(options.firstStep);
        pace.largestStep = static_cast<Real>(std::min<double>(options.largestStep, std::numeric_limits<Real>::max()));
        const std::vector<double>& absTol = options.absTol.values;
        for (int c = 0; c < n; ++c) {
            pace.absTol[c] = std::max(static_cast<Real>(absTol[c % absTol.size()]), std::numeric_limits<Real>::min());
        }
        return pace;
    } else {
        OptionChecks<Real>(options).fixed(Method::name);
        return FixedPace<Real>{static_cast<Real>(options.step)};
    }
}

template <class Method> Method inKernel(const Method& method) { return method; }
template <class Noise> Stochastic<Noise> inKernel(const EulerMaruyama<Noise>& method) { return {method.noise}; }

template <class Real, class Method> auto randomColumn([[maybe_unused]] const Method& method, std::size_t samples) {
    if constexpr (Noisy<Method>) {
        if (method.random.size() != samples) {
            eagle::detail::fail(solveName, "the Random has ", method.random.size(), " streams, but y has ", samples,
                                " samples");
        }
        return method.random.template as<Real>();
    } else {
        return unused<Real>;
    }
}

template <class Pace> auto memoryColumn(const Pace& /*pace*/) { return local(typename Pace::Memory{}); }

template <class Real, int Events> auto watchColumn() {
    if constexpr (Events > 0) {
        return local(Watch<Real, Events>{});
    } else {
        return unused<Real>;
    }
}

template <class Column>
inline constexpr bool hasEffects = std::is_same_v<Column, Random> || std::is_same_v<Column, Tally>;
template <class T> inline constexpr bool hasEffects<eagle::detail::RandomColumn<T>> = true;

/// Says what to write where a call cannot compile.
template <class Method, class System, class State, class... Arguments> constexpr void checkTypes() {
    using Number = Component<State>;
    using Real = RealOf<State>;
    using Bare = Calls<typename Calls<System>::Bare>;
    static_assert(Calls<System>::template accepts<Real, State, Arguments...>,
                  "a system's operator() is const and takes (t, y, dydt, columns...). A stop rule's, an event "
                  "function's and an action's take (t, y, columns...). All but dydt and an action's y are const. With "
                  "Duals, an event's t is one too");
    static_assert(noiseAccepts<Method, State, Arguments...>,
                  "a noise's operator() is const and takes (t, y, dW, dy, columns...). All but dy are const");
    if constexpr (Stiff<Method>) {
        static_assert(Bare::template accepts<Dual<Number, 1>, Tangent<State>, Arguments...>,
                      "a Rosenbrock method finds the Jacobian by calling the system on Duals: declare t and y as "
                      "const auto&, and dydt as auto&");
    }
    if constexpr (Calls<System>::events > 0 && depthOf<Number> > 0) {
        static_assert(depthOf<Number> == 1, "events carry first derivatives only, so their Duals cannot be nested");
        static_assert(!Noisy<Method>, "the time of an event on a random path has no derivative: drop the Duals");
    }
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
    static_assert(aether::detail::never<State>,
                  "the solver must be able to see NaN: drop -ffast-math, or add -fno-finite-math-only after it");
#endif
}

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
    OptionChecks<Real>(options).span(n);
    OptionChecks<Real>(options).outputTimes();
    using Pace = decltype(paceFor<Method, State>(options));
    const Step<KernelMethod, System, Pace> step{inKernel(method), system, paceFor<Method, State>(options)};
    const auto from = sourceOf<Real>(binder, "from", options.from);
    const auto to = sourceOf<Real>(binder, "to", options.to);

    // The time and the counts share one allocation, as each costs microseconds on a GPU.
    const Buffer block = newResult(binder, n, sizeof(Real) + (Plain ? 2 : 3) * sizeof(Count));
    const auto time = slice<Real>(block, 0, n);
    const auto counts = [&](int k) { return slice<Count>(block, n * (sizeof(Real) + k * sizeof(Count)), n); };
    const eagle::detail::OutputView<Vec<Count, 2>> trials{{{}, counts(0).data(), n}, {}};
    State noSlope{};
    component(noSlope, 0) = notANumber<Real>;

    const auto run = [&]<class End, class Outputs>(const Bound<End>& end, const Bound<Outputs>& outputs) {
        const Outcome outcome = eagle::detail::runUntilDone(
            binder, step, {options.maxSteps, options.progress}, Bound<ClockView<Real>>{{{}, from, time.data()}},
            memoryColumn(step.pace), local(noSlope), Bound<std::remove_const_t<decltype(trials)>>{trials}, end,
            watchColumn<Real, Calls<System>::events>(), outputs, randomColumn<Real>(method, n), y, columns...);
        return Solution<Real>{outcome, time, counts(0), counts(1)};
    };
    if constexpr (Plain) {
        return run(Bound<ConstantView<Real, Real>>{{to.value}}, unused<Real>);
    } else {
        const std::size_t count = options.saveAt.size();
        const bool reversed = count > 0 && options.saveAt.back() < options.saveAt.front();
        const Buffer states = newResult(binder, count == 0 ? 0 : n, count * sizeof(State));
        const SaveView<State> outputs{from,
                                      to,
                                      uploadOutputTimes<Real>(binder, options, reversed),
                                      count,
                                      static_cast<Component<State>*>(states.memory.get()),
                                      counts(2).data(),
                                      n};
        return SavedSolution<State>(run(Bound<EndView<Real>>{{{}, to}}, Bound<SaveView<State>>{outputs}), counts(2),
                                    {states, count, reversed});
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
