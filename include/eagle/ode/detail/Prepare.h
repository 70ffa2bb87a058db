// The side of a solve that is the same for every system: checked options, and memory for the results.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/ode/Solution.h>
#include <eagle/ode/detail/CheckOptions.h>
#include <eagle/ode/detail/Views.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using eagle::detail::Binder;
using eagle::detail::Buffer;

/// The options of a controller, within the range of the state's numbers.
struct Pacing {
    double relTol;
    std::vector<double> absTol;  // for each component
    double firstStep;
    double largestStep;
    double step;  // for an adaptive method, the largest step as a share of a sample's span
};

template <class Real>
Pacing pacingFor(const Options& options, const char* method, bool adaptive, std::size_t components) {
    using Limits = std::numeric_limits<Real>;
    if (adaptive) {
        OptionChecks<Real>(options).adaptive(method, components);
    } else {
        OptionChecks<Real>(options).fixed(method);
    }
    const std::vector<double>& given = options.absTol.values;
    std::vector<double> absTol(components);
    for (std::size_t c = 0; c < components; ++c) absTol[c] = std::max<double>(given[c % given.size()], Limits::min());
    return {options.relTol, std::move(absTol), options.firstStep, std::min<double>(options.largestStep, Limits::max()),

            adaptive ? options.largestStep.share : options.step};
}

/// For the error at the default step limit.
inline const char* stepLimitAdvice(bool adaptive, bool stiff) {
    return adaptive && !stiff ? "If the system is stiff, use Rosenbrock43" : nullptr;
}

/// The spans of n samples, and their final times and counts. These share one allocation, as each costs microseconds on
/// a GPU. `Stored` is the type of the final times.
template <class Real, class Stored = double> class Clocks {
public:
    Clocks(Binder& binder, const Options& options, bool stops, std::size_t n, int counts)
        : spans(spansOf(binder, options, stops, n)),
          block_(binder.newResult(n, sizeof(Stored) + counts * sizeof(std::uint32_t))) {}

    Spans<Real> spans;

    Array<Stored> time() const { return eagle::detail::slice<Stored>(block_, 0, block_.length); }

    /// The accepted trials, the rejected ones, and the saved states, one array after the other.
    Array<std::uint32_t> counts(int k) const {
        const std::size_t n = block_.length;
        return eagle::detail::slice<std::uint32_t>(block_, n * (sizeof(Stored) + k * sizeof(std::uint32_t)), n);
    }

    EndsView<Real> ends(const Pacing& pacing) const {
        return {{}, spans, static_cast<Real>(pacing.largestStep), static_cast<Real>(pacing.step)};
    }

private:
    static Spans<Real> spansOf(Binder& binder, const Options& options, bool stops, std::size_t n) {
        OptionChecks<Real>(options).span(n, stops);
        OptionChecks<Real>(options).outputTimes();
        return {sourceOf(binder, "from", options.from), sourceOf(binder, "to", options.to), stops};
    }

    static TimeSource sourceOf(Binder& binder, const char* name, const Moment& moment) {
        TimeSource source{moment.value, nullptr, nullptr, moment.stride};
        if (!moment.buffer) return source;
        binder.own(name, *moment.buffer, false);
        if (moment.isFloat) {
            source.floats = static_cast<const float*>(moment.buffer->memory.get());
        } else {
            source.doubles = static_cast<const double*>(moment.buffer->memory.get());
        }
        return source;
    }

    Buffer block_;
};

inline SavedStates newSavedStates(Binder& binder, const Options& options, std::size_t n, std::size_t stateBytes) {
    const std::size_t count = options.saveAt.size();
    return {binder.newResult(count == 0 ? 0 : n, count * stateBytes), count,
            count > 0 && options.saveAt.back() < options.saveAt.front()};
}

/// The table of a SaveView. A time that only rounding puts beyond a shared `to`, as with k * 0.1, is taken as `to`.
template <class Stored = double>
const Stored* uploadOutputTimes(Binder& binder, const Options& options, bool reversed) {
    const std::size_t count = options.saveAt.size();
    if (count == 0) return nullptr;
    const double to = options.to.value;
    const double slack = options.to.buffer ? 0 : 4 * epsilon<double> * std::abs(to);
    std::vector<Stored> times(2 * count + 2, notANumber<Stored>);
    for (std::size_t k = 0; k < count; ++k) {
        const double time = options.saveAt[reversed ? count - 1 - k : k];
        times[k] = times[2 * count - k] = static_cast<Stored>(std::abs(time - to) < slack ? to : time);
    }
    const Array<Stored> table(binder.device(), times);
    binder.own("saveAt", eagle::detail::Handles::buffer(table), false);
    return table.data();
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
