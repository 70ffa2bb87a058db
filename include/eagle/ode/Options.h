// The span, accuracy and outputs of a solve.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/run/RunOptions.h>

#include <limits>

namespace eagle::ode {
namespace detail {

inline constexpr const char* solveName = "ode::solve";

/// A number, an Array with a time for each sample, or a Scalar.
struct Moment {
    Moment(double time) : value(time) {}

    template <class T> Moment(const Array<T>& times) : Moment(eagle::detail::Handles::buffer(times), T{}, 1) {}
    template <class T> Moment(const eagle::detail::InColumn<T>& times) : Moment(times.array) {}
    template <class T> Moment(const Scalar<T>& time) : Moment(eagle::detail::Handles::buffer(time), T{}, 0) {}

    operator double() const {
        if (buffer) eagle::detail::fail("ode::Options", "a time in an Array or a Scalar cannot be read as a number");
        return value;
    }

    double value = 0;
    std::optional<eagle::detail::Buffer> buffer;
    bool isFloat = false;
    std::size_t stride = 0;

private:
    template <class T>
    Moment(const eagle::detail::Buffer& memory, T /*example*/, std::size_t step)
        : buffer(memory), isFloat(std::is_same_v<T, float>), stride(step) {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "times are floats or doubles");
    }
};

/// Output times of each sample's own: an Array of Vecs, or `row(times, k)`. NaN stands for none.
struct OwnTimes {
    OwnTimes() = default;

    template <class T, bool Writable>
    OwnTimes(const eagle::detail::RowColumn<T, Writable>& times)
        : buffer(times.buffer), count(times.length), isFloat(std::is_same_v<T, float>) {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "times are floats or doubles");
    }

    template <class T, int N> OwnTimes(const Array<Vec<T, N>>& times) : OwnTimes(eagle::row(times)) {}

    std::optional<eagle::detail::Buffer> buffer;
    std::size_t count = 0;
    bool isFloat = false;
};

/// One number for all components, or one for each.
struct Tolerances {
    Tolerances(double all) : values{all} {}
    Tolerances(std::initializer_list<double> each) : values(each) {}
    Tolerances(std::vector<double> each) : values(std::move(each)) {}
    template <class T, int N> Tolerances(const Vec<T, N>& each) : values(each.begin(), each.end()) {}

    operator double() const {
        if (values.size() != 1) eagle::detail::fail("ode::Options", "absTol is a list, and cannot be read as a number");
        return values[0];
    }

    std::vector<double> values;
};

/// A length, or by default a share of each sample's span. Without one, the steps of a state at rest would grow until
/// they passed over whatever was to happen.
struct LargestStep {
    LargestStep() = default;
    LargestStep(double chosen) : length(chosen), share(1) {}

    operator double() const { return length; }

    double length = std::numeric_limits<double>::infinity();
    double share = 0.1;
};

template <class Time, class OutputTimes, class OwnOutputTimes> struct BasicOptions {
    Time from = 0.0;
    Time to = std::numeric_limits<double>::quiet_NaN();  ///< required; it may lie before `from`

    /// A step is accepted if each component's estimated error is within absTol + relTol * |y|.
    double relTol = 1e-6;
    Tolerances absTol = 1e-9;

    double firstStep = 0;       ///< the length of the first trial; 0 lets each sample choose
    LargestStep largestStep{};  ///< by default a tenth of the span
    double step = 0;            ///< required by a method with a fixed step, which takes none of the four options above

    OutputTimes saveAt{};  ///< times at which to save the state, in order
    MaxSteps maxSteps{};   ///< trials for each sample, the rejected ones included
    std::optional<Progress> progress = std::nullopt;

    OwnOutputTimes saveEachAt{};  ///< in the place of saveAt, for times that differ between the samples

    /// The entries that each log has room for, over all samples. Without it, a direct call finds its own room.
    std::optional<std::size_t> logRoom = std::nullopt;
};

struct SharedMoment {
    SharedMoment(double time) : value(time) {}
    double value;
};

struct NoOutputTimes {};

/// What a braced list of options becomes if it has one span for all samples and no saveAt. Such a call compiles no code
/// for them, and spends no registers on them.
using PlainOptions = BasicOptions<SharedMoment, NoOutputTimes, NoOutputTimes>;

}  // namespace detail

/// The span, accuracy and outputs of a solve. Give them by name, in this order. Step lengths are positive in either
/// direction of time. A solve refuses options that make no sense, by name, before anything changes.
///
/// - `from` (0) and `to` (required) are the span, which may run backwards or be empty. Each is a number, a Scalar, or
///   an Array with a time for each sample. `to` may be infinite if an event, a schedule or a stop rule can end the
///   samples.
/// - `relTol` (1e-6) and `absTol` (1e-9) accept a step if each component's estimated error is within `absTol + relTol *
///   abs(y)`. `absTol` is a number, or a list with one for each component. They cannot both be 0.
/// - `firstStep` is the length of the first trial. By default it follows from the sizes of each sample's state and
///   slope, and is at most 1, however far off the end is.
/// - `largestStep` limits every step. By default it is a tenth of the sample's span, and infinity lifts the limit. With
///   an event or a stop rule, the default ignores a far end: the span then counts as the time so far, or as 100 if that
///   is more.
/// - `step` is required by the methods with a fixed step, which refuse the four options above. Steps end at `from + n *
///   step`, and the last at `to`.
/// - `saveAt` lists finite times at which to save the state, in the order of the solve. Where all samples share one
///   span, a time before `from` is refused. Where they have spans of their own, the times may rise or fall. They are
///   uploaded when the call is made, so such a solve cannot be captured from a stream.
/// - `maxSteps` (1,000,000) limits each sample's trials. To reach the default is an error, and to reach a limit that
///   you chose is only the status StepLimit.
/// - `progress` is a Progress that follows or cancels the solve.
/// - `saveEachAt` takes the place of `saveAt` where each sample has its own times. It is an Array of Vecs, or
///   `row(times, count)`, of floats or doubles. The times may be in any order and may repeat, and NaN stands for none.
/// - `logRoom` is the number of entries that each log has room for, over all samples. EventLog explains the default.
using Options = detail::BasicOptions<detail::Moment, std::vector<double>, detail::OwnTimes>;

}  // namespace eagle::ode
