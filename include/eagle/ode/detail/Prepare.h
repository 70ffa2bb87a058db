// The side of a solve that is the same for every system: checked options, and memory for the results.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/ode/Solution.h>
#include <eagle/ode/detail/CheckOptions.h>
#include <eagle/ode/detail/Views.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using eagle::detail::Binder;
using eagle::detail::Buffer;

/// The options of a pace, within the range of the state's numbers.
struct Pacing {
    double relTol;
    std::vector<double> absTol;  // for each component
    double firstStep;
    double largestStep;
    double step;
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
            options.step};
}

/// The spans of n samples, and their final times and counts. These share one allocation, as each costs microseconds on
/// a GPU.
template <class Real> class Clocks {
public:
    Clocks(Binder& binder, const Options& options, std::size_t n, int counts)
        : from(sourceOf(binder, "from", checked(options, n).from)),
          to(sourceOf(binder, "to", options.to)),
          block_(binder.newResult(n, sizeof(Real) + counts * sizeof(std::uint32_t))) {}

    TimeSource<Real> from;
    TimeSource<Real> to;

    Array<Real> time() const { return eagle::detail::slice<Real>(block_, 0, block_.length); }

    /// The accepted trials, the rejected ones, and the saved states, one array after the other.
    Array<std::uint32_t> counts(int k) const {
        const std::size_t n = block_.length;
        return eagle::detail::slice<std::uint32_t>(block_, n * (sizeof(Real) + k * sizeof(std::uint32_t)), n);
    }

private:
    static const Options& checked(const Options& options, std::size_t n) {
        OptionChecks<Real>(options).span(n);
        OptionChecks<Real>(options).outputTimes();
        return options;  // NOLINT(bugprone-return-const-ref-from-parameter): the constructor's own argument
    }

    static TimeSource<Real> sourceOf(Binder& binder, const char* name, const Moment& moment) {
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

    Buffer block_;
};

inline SavedStates newSavedStates(Binder& binder, const Options& options, std::size_t n, std::size_t stateBytes) {
    const std::size_t count = options.saveAt.size();
    return {binder.newResult(count == 0 ? 0 : n, count * stateBytes), count,
            count > 0 && options.saveAt.back() < options.saveAt.front()};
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

}  // namespace eagle::ode::detail::inline EAGLE_ABI
