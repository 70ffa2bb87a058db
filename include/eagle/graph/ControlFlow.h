// Loops and branches for either target.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/graph/LoopOutcome.h>
#include <eagle/graph/detail/Decisions.h>
#include <eagle/graph/detail/Recording.h>
#include <eagle/run/detail/KernelHandle.h>
#include <eagle/run/detail/RunPlan.h>
#if EAGLE_GPU_CODE
#include <eagle/graph/detail/DecisionKernel.h>
#endif
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

/// Where nvcc does not compile the call, `handle` may be that of a decisionKernel<Question> compiled elsewhere.
template <class Question>
Decision decisionOf(const Binder& binder, const Question& question, [[maybe_unused]] KernelHandle handle = {}) {
    Decision decision{question, nullptr};
#if EAGLE_GPU_CODE
    handle = reinterpret_cast<const void*>(&decisionKernel<Question>);
#endif
#if EAGLE_CUDA
    const auto onGpu = [question, handle, name = binder.operation.name](const GpuCall& call,
                                                                        const GpuConditions& conditions) {
        const DecisionArguments<Question> arguments{question, conditions};
        Kernel(name, handle).launchEarly({1, 1}, &arguments, call);
    };
    if (handle) decision.onGpu = onGpu;
#endif
    binder.requireGpuCode(decision.onGpu != nullptr);
    return decision;
}

template <class T> IsNonZero<T> conditionOf(Binder& binder, const Scalar<T>& scalar) {
    binder.own("the condition", Handles::buffer(scalar), false);
    return {scalar.data()};
}

struct LoopBound {
    MaxSteps most;
    bool isExact;  // whether the loop makes just so many passes
};

/// `body` makes one pass's calls, and returns the question whether to go on. The kernels are as decisionOf takes them.
template <class Body>
LoopOutcome recordLoop(Binder& binder, const Target& target, LoopBound bound, Body body, KernelHandle beginKernel = {},
                       KernelHandle endKernel = {}) {
    Recording& recording = *Recording::of(target);
    const LoopOutcome outcome{binder.newScalar<Status>(), binder.newScalar<std::uint32_t>()};
    const auto most = static_cast<std::uint32_t>(bound.most);
    const LoopState state{outcome.steps.data(), outcome.status.data(), most, alarmFor(binder, bound.most)};
    Decision again;
    std::vector<Node> pass =
        recording.recordBody([&] { again = decisionOf(binder, EndPass<decltype(body())>{state, body()}, endKernel); });
    Node loop(binder.operation, decisionOf(binder, BeginLoop{state}, beginKernel), again, {std::move(pass), {}});
    if (bound.isExact) loop.passes = most;
    recording.add(std::move(loop), destinationOf(target).name);
    return outcome;
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle {

/// The options of doWhile.
struct LoopOptions {
    MaxSteps maxSteps{};  ///< The most passes, from 1 to 4,294,967,295.
};

inline namespace EAGLE_ABI {

/// Runs the calls that `body()` makes on the target, and again for as long as the Scalar that it returns is not zero.
/// It makes at least one pass, and NaN counts as not zero. To reach a `maxSteps` that was set is a status, and to reach
/// the default is an error. A `maxSteps` out of range throws.
///
/// A Device calls the lambda for each pass, and waits for each condition. A pipeline calls it once, to record it, and
/// on a GPU makes a conditional node. If the lambda throws, the loop is not recorded. A recorded lambda may not:
/// - change, at once, anything that was not made in it;
/// - read or fill, at once, what the recording writes;
/// - call `launch()` of another pipeline, or record `onHost`.
template <class Body> LoopOutcome doWhile(const Target& target, const LoopOptions& options, Body&& body) {
    static_assert(detail::isA<std::remove_cvref_t<decltype(body())>, Scalar>,
                  "doWhile's lambda returns a Scalar, such as scanner.count() or the result of reduce; it must not "
                  "download it");
    detail::Binder binder("doWhile", target);
    detail::checkMaxSteps(binder.operation.name, options.maxSteps);
    if (binder.records()) {
        return detail::recordLoop(binder, target, {options.maxSteps, false},
                                  [&] { return detail::conditionOf(binder, body()); });
    }

    const auto maxSteps = static_cast<std::uint32_t>(options.maxSteps);
    std::uint32_t steps = 0;
    Status status = Status::Running;
    while (status == Status::Running) status = detail::statusAfterPass(body().download() != 0, ++steps, maxSteps);
    if (status == Status::StepLimit && !options.maxSteps.isChosen()) {
        throw detail::FaultError({binder.operation.name, 0, false, 0, maxSteps, detail::Fault::Kind::LoopUnfinished});
    }
    return {Scalar<Status>(target.device(), status), Scalar<std::uint32_t>(target.device(), steps)};
}

/// The same, with the default limit of a million passes.
template <class Body> LoopOutcome doWhile(const Target& target, Body&& body) { return doWhile(target, {}, body); }

/// Runs the calls that `body()` makes on the target, `count` times. The lambda is treated as doWhile's is. Throws
/// unless `count` is from 0 to 4,294,967,295.
template <class Body> void repeat(const Target& target, std::int64_t count, Body&& body) {
    detail::Binder binder("repeat", target);
    if (count < 0 || count > UINT32_MAX) {
        detail::fail(binder.operation.name, "the count is ", count, "; it must be from 0 to ", UINT32_MAX);
    }
    if (binder.records()) {
        detail::recordLoop(binder, target, {count, true}, [&] {
            body();
            return detail::Always{};
        });
    } else {
        for (std::int64_t pass = 0; pass < count; ++pass) body();
    }
}

/// Runs the calls that `then()` makes on the target if the condition is not zero, and otherwise those of `otherwise()`.
/// NaN counts as not zero. The lambdas are treated as doWhile's is.
template <class T, class Then, class Otherwise>
void ifThen(const Target& target, const Scalar<T>& condition, Then&& then, Otherwise&& otherwise) {
    detail::Binder binder("ifThen", target);
    const auto question = detail::conditionOf(binder, condition);
    if (detail::Recording* const recording = detail::Recording::of(target)) {
        const detail::Decision enter = detail::decisionOf(binder, question);
        auto first = recording->recordBody([&] { then(); });
        auto second = recording->recordBody([&] { otherwise(); });
        recording->add(detail::Node(binder.operation, enter, {}, {std::move(first), std::move(second)}),
                       detail::destinationOf(target).name);
    } else if (condition.download() != T{}) {
        then();
    } else {
        otherwise();
    }
}

/// The same, with nothing to do otherwise.
template <class T, class Then> void ifThen(const Target& target, const Scalar<T>& condition, Then&& then) {
    ifThen(target, condition, then, [] {});
}

}  // namespace EAGLE_ABI
}  // namespace eagle
