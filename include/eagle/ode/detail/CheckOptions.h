// Refuses options that make no sense for a method, or for a state of some type and size.
#pragma once

#include <eagle/ode/Options.h>

#include <cmath>

namespace eagle::ode::detail {

inline Options widened(const PlainOptions& plain) {
    return {plain.from.value, plain.to.value,    plain.relTol, plain.absTol,
            plain.firstStep,  plain.largestStep, plain.step,   {},
            plain.maxSteps,   plain.progress,    {},           plain.logRoom};
}

template <class Real> class OptionChecks {
public:
    explicit OptionChecks(const Options& options) : options_(options) {}

    /// `stops` tells whether the system can end a sample by itself.
    void span(std::size_t samples, bool stops) const {
        moment("from", options_.from, samples);
        if (std::isinf(options_.to.value)) {
            if (stops) return;
            fail("to is ", options_.to.value,
                 ", but the system declares no event or stop rule that could end a sample");
        }
        moment("to", options_.to, samples);
        if (!sharedSpan()) return;
        const double length = options_.to.value - options_.from.value;
        if (stops ? std::isinf(length) : !fits(length))
            fail("to - from is ", length, "; it must be finite in the state's type");
    }

    void steps(const char* method, bool isAdaptive, std::size_t components) const {
        isAdaptive ? adaptive(method, components) : fixed(method);
    }

    void adaptive(const char* method, std::size_t components) const {
        const std::vector<double>& absTol = options_.absTol.values;
        if (options_.step != 0) {
            fail("step is ", options_.step, ", but ", method, " chooses its own steps; set firstStep or largestStep");
        }
        size("relTol", options_.relTol);
        size("firstStep", options_.firstStep);
        if (absTol.size() != 1 && absTol.size() != components) {
            fail("absTol has ", absTol.size(), " values, but the state has ", components, " components");
        }
        for (std::size_t c = 0; c < absTol.size(); ++c) {
            const std::string name = absTol.size() == 1 ? "absTol" : eagle::detail::text("absTol[", c, "]");
            size(name, absTol[c]);
            if (options_.relTol == 0 && absTol[c] == 0)
                fail("relTol and ", name, " are both 0; no step could meet that");
        }
        const double largest = options_.largestStep;
        if (!(largest > 0)) fail("largestStep is ", largest, "; it must be positive");
        if (options_.firstStep > largest) {
            fail("firstStep is ", options_.firstStep, ", which is more than largestStep, ", largest);
        }
    }

    void fixed(const char* method) const {
        const Options defaults;
        const auto unused = [&](const char* name, bool given) {
            if (given) fail(name, " does not apply to ", method, ", which has a fixed step; set only step");
        };
        unused("relTol", options_.relTol != defaults.relTol);
        unused("absTol", options_.absTol.values != defaults.absTol.values);
        unused("firstStep", options_.firstStep != defaults.firstStep);
        unused("largestStep", options_.largestStep != defaults.largestStep);
        if (!fits(options_.step) || !(static_cast<Real>(options_.step) > 0)) {
            fail("step is ", options_.step, "; ", method, " needs a positive, finite one, also to run backwards");
        }
    }

    void ownOutputTimes(std::size_t samples) const {
        const auto& [buffer, count, isFloat] = options_.saveEachAt;
        if (!buffer) return;
        if (!options_.saveAt.empty()) fail("saveAt and saveEachAt are both set; a solve takes one of them");
        const std::size_t times = buffer->bytes / (isFloat ? sizeof(float) : sizeof(double));
        if (count == 0 || times % count != 0 || times / count != samples) {
            throw eagle::detail::ColumnError(
                solveName, eagle::detail::text("saveEachAt has ", times, " times, but y has ", samples,
                                               " samples with ", count, " each"));
        }
    }

    /// Where samples have spans of their own, the times may rise or fall.
    void outputTimes() const {
        const std::vector<double>& times = options_.saveAt;
        if (times.empty()) return;
        if (times.size() > UINT32_MAX) fail("saveAt has ", times.size(), " times; the limit is ", UINT32_MAX);
        const bool directed = sharedSpan() && options_.from.value != options_.to.value;
        const bool falling = directed ? options_.to.value < options_.from.value : times.back() < times.front();
        for (std::size_t k = 0; k < times.size(); ++k) {
            if (!std::isfinite(times[k])) fail("saveAt[", k, "] is ", times[k], "; it must be finite");
            if (k > 0 && (falling ? times[k] > times[k - 1] : times[k] < times[k - 1])) {
                fail("saveAt is out of order: saveAt[", k, "] is ", times[k], ", after ", times[k - 1],
                     ". The times must ", falling ? "fall" : "rise");
            }
        }
        if (directed && (falling ? times[0] > options_.from.value : times[0] < options_.from.value)) {
            fail("saveAt[0] is ", times[0], ", but the solve starts later, from ", options_.from.value);
        }
    }

private:
    template <class... Parts> [[noreturn]] static void fail(const Parts&... parts) {
        eagle::detail::fail(solveName, parts...);
    }

    static bool fits(double value) { return std::abs(value) <= std::numeric_limits<Real>::max(); }

    static void size(const std::string& name, double value) {
        if (!fits(value) || value < 0) fail(name, " is ", value, "; it must be finite and not negative");
    }

    static void moment(const char* name, const Moment& time, std::size_t samples) {
        if (!std::isfinite(time.value)) fail(name, " is ", time.value, "; it must be given, and finite");
        if (time.stride != 0 && time.buffer && time.buffer->length != samples) {
            throw eagle::detail::ColumnError(solveName, eagle::detail::text(name, " has ", time.buffer->length,
                                                                            " times, but y has ", samples, " samples"));
        }
    }

    bool sharedSpan() const { return !options_.from.buffer && !options_.to.buffer; }

    const Options& options_;
};

}  // namespace eagle::ode::detail
