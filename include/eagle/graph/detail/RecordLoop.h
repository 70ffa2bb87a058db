// Turns a loop's or a branch's question into a Decision, and records a loop.
#pragma once

#include <eagle/data/detail/Binder.h>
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
