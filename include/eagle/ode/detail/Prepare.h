// The side of a solve that is the same for every system: checked options, and memory for the results.
#pragma once

#include <eagle/ode/detail/CheckOptions.h>
#include <eagle/ode/detail/Logs.h>

namespace eagle::ode::detail {

/// The advice that ends the error at the default step limit, if there is any.
inline const char* stepLimitAdvice(bool adaptive, bool stiff) {
    return adaptive && !stiff ? "If the system is stiff, use Rosenbrock43" : nullptr;
}

/// What the host must know of a compiled solver.
struct Solver {
    const char* method;
    bool adaptive;
    bool stiff;
    bool stops;  // whether its system can end a sample
    bool saves;
    std::size_t components;
    std::size_t stateBytes;
    std::size_t savedBytes;  // at each output time
    LogKinds logs;
};

/// `Real` is the type of the state's numbers, and `Time` that of the times in memory. Without `MayLog`, a
/// file compiles no code for logs.
template <class Real, class Time = double, bool MayLog = true> class SolvePlan {
public:
    EagleSolveSlot slot{};
    std::vector<double> absTol;  // for each component

    /// Adds a solve's memory to an operation.
    [[gnu::noinline]] SolvePlan(Binder& binder, const Options& options, const Solver& solver, std::size_t samples)
        : binder_(binder),
          options_(checked(options, solver, samples)),
          saves_(solver.saves),
          block_(binder.newResult(samples, sizeof(Time) + (saves_ ? 3 : 2) * sizeof(std::uint32_t))),
          states_(newSavedStates(solver.savedBytes)) {
        using Limits = std::numeric_limits<Real>;
        const std::vector<double>& tolerances = options.absTol.values;
        for (std::size_t c = 0; c < solver.components; ++c) {
            absTol.push_back(std::max<double>(tolerances[c % tolerances.size()], Limits::min()));
        }
        slot = {.from = bindTime("from", options.from),
                .to = bindTime("to", options.to),
                .relTol = options.relTol,
                .firstStep = options.firstStep,
                .largestStep = std::min<double>(options.largestStep, Limits::max()),
                .step = solver.adaptive ? options.largestStep.share : options.step,
                .length = block_.length,
                .time = block_.memory.get(),
                .counts = counts(0).data(),
                .saveAt = uploadOutputTimes(),
                .saveCount = states_.count,
                .saved = states_.buffer.memory.get(),
                .ownTimes = bindTime("saveEachAt", ownTimes()),
                .logs = nullptr};
        if constexpr (MayLog) {
            if (!solver.logs.rowsEach.empty()) {
                slot.logs = logs_.emplace(binder, solver.logs, solver.components, solver.stateBytes).slots();
            }
        }
        binder.operation.stepLimitAdvice = stepLimitAdvice(solver.adaptive, solver.stiff);
    }

    /// The program has the slot and the tolerances among its arguments.
    [[gnu::noinline]] AnySolution submit(eagle::detail::Program program) {
        if constexpr (MayLog) {
            if (logs_) {
                const Outcome outcome = logs_->solve(program, options_);
                return solution(outcome, logs_->stores);
            }
        }
        return solution(
            eagle::detail::submitUntilDone(binder_, std::move(program), {options_.maxSteps, options_.progress}), {});
    }

private:
    static const Options& checked(const Options& options, const Solver& solver, std::size_t samples) {
        const OptionChecks<Real> checks(options);
        checks.span(samples, solver.stops);
        checks.outputTimes();
        checks.ownOutputTimes(samples);
        checks.steps(solver.method, solver.adaptive, solver.components);
        return options;  // NOLINT(bugprone-return-const-ref-from-parameter)
    }

    AnySolution solution(const Outcome& outcome, LogStores logs) const {
        return {outcome,        block_.slice(0, block_.length, sizeof(Time)), counts(0), counts(1), counts(2), states_,
                std::move(logs)};
    }

    /// The accepted trials, the rejected ones, and the saved states.
    Array<std::uint32_t> counts(int k) const {
        const std::size_t n = block_.length;
        return eagle::detail::slice<std::uint32_t>(block_, n * (sizeof(Time) + k * sizeof(std::uint32_t)),
                                                   k < 2 || saves_ ? n : 0);
    }

    SavedStates newSavedStates(std::size_t stateBytes) const {
        const std::vector<double>& times = options_.saveAt;
        const std::size_t count = times.size() + options_.saveEachAt.count;
        return {binder_.newResult(count == 0 ? 0 : block_.length, count * stateBytes), count,
                !times.empty() && times.back() < times.front()};
    }

    Moment ownTimes() const {
        Moment times = 0.0;
        times.buffer = options_.saveEachAt.buffer;
        times.isFloat = options_.saveEachAt.isFloat;
        times.stride = 1;
        return times;
    }

    EagleTime bindTime(const char* name, const Moment& moment) const {
        if (!moment.buffer) return {moment.value, nullptr, nullptr, 0};
        binder_.own(name, *moment.buffer, false);
        const void* const times = moment.buffer->memory.get();
        return {0, moment.isFloat ? nullptr : static_cast<const double*>(times),
                moment.isFloat ? static_cast<const float*>(times) : nullptr, moment.stride};
    }

    /// The table of a SaveView. A time that only rounding puts beyond a shared `to`, as with k * 0.1, is taken as `to`.
    const Time* uploadOutputTimes() const {
        const std::size_t count = options_.saveAt.size();
        if (count == 0) return nullptr;
        const double to = options_.to.value;
        const double slack = options_.to.buffer ? 0 : 4 * epsilon<double> * std::abs(to);
        std::vector<Time> times(2 * count + 2, notANumber<Time>);
        for (std::size_t k = 0; k < count; ++k) {
            const double time = options_.saveAt[states_.reversed ? count - 1 - k : k];
            times[k] = times[2 * count - k] = static_cast<Time>(std::abs(time - to) < slack ? to : time);
        }
        const Array<Time> table(binder_.device(), times);
        binder_.own("saveAt", eagle::detail::Handles::buffer(table), false);
        return table.data();
    }

    Binder& binder_;
    const Options& options_;
    bool saves_;
    Buffer block_;  // the final times and then the counts, since each allocation costs microseconds on a GPU
    SavedStates states_;
    std::conditional_t<MayLog, std::optional<Logs<>>, bool> logs_{};
};

}  // namespace eagle::ode::detail
