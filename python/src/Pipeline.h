// A GraphPipeline whose first call decides its device, and whose loops are opened and closed as `with` blocks are.
#pragma once

#include <eagle/graph/ControlFlow.h>
#include <eagle/graph/GraphPipeline.h>

#include "Condition.h"
#include "Kernels.h"
#include "Launch.h"

namespace eagle::python {

class Pipeline {
public:
    explicit Pipeline(std::optional<int> device) : gpu(device) {}

    std::optional<int> gpu;
    Watch watch;
    Launch launch;

    /// Records on the innermost open block.
    void record(int device, const std::function<void(const Target&)>& work) {
        const Busy busy(*this);
        std::optional<GraphPipeline>& block = blocks_.back();
        const GraphPipeline target = block ? *block : GraphPipeline(deviceOf(device));
        work(target);
        block = target;
        gpu = device;
    }

    /// Makes each replay treat the caller's arrays as that call would have.
    void include(const Launch& call) {
        for (const Library* library : call.libraries) launch.add(library);
        launch.arrays.insert(launch.arrays.end(), call.arrays.begin(), call.arrays.end());
        for (const auto& [library, arrays] : call.written) {
            for (const nb::handle array : arrays) launch.addWritten(library, array);
        }
        launch.waits |= call.waits;
    }

    /// A block is a pipeline of its own until it is closed.
    void open() {
        const Busy busy(*this);
        blocks_.emplace_back();
    }

    void abandon() { close(); }

    /// Without a condition it makes `passes` passes, and otherwise at most so many.
    LoopOutcome closeLoop(MaxSteps passes, const std::optional<Values>& condition) {
        const auto body = close();
        std::optional<LoopOutcome> outcome;
        record(deviceFor(condition), [&](const Target& target) {
            const Device& device = target.device();
            detail::Binder binder(condition ? "do_while" : "repeat", target);
            const auto pass = [&] {
                if (body) body->launch(target);
                Condition goesOn = condition ? questionOf(binder, *condition) : Condition{};
                goesOn.cancelled = watch.flagOn(device);
                return goesOn;
            };
            outcome = detail::recordLoop(binder, target, {passes, !condition}, pass,
                                         kernelFor(device, "decisionKernel<BeginLoop>"),
                                         kernelFor(device, "decisionKernel<EndPass<eagle::python::Condition>>"));
        });
        launch.waits = true;
        return outcome.value();  // NOLINT(bugprone-unchecked-optional-access)
    }

    void closeBranch(const Values& condition) {
        const auto body = close();
        record(deviceFor(condition), [&](const Target& target) {
            detail::Recording& recording = *detail::Recording::of(target);
            detail::Binder binder("when", target);
            const auto enter =
                detail::decisionOf(binder, questionOf(binder, condition),
                                   kernelFor(target.device(), "decisionKernel<eagle::python::Condition>"));
            auto nodes = recording.recordBody([&] {
                if (body) body->launch(target);
            });
            recording.add(detail::Node(binder.operation, enter, {}, {std::move(nodes), {}}), "");
        });
    }

    Streams currentStreams() const { return launch.currentStreams(gpu.value_or(theCpu)); }

    void replay(const Streams& streams, bool interruptible) {
        const Busy busy(*this);
        if (blocks_.size() > 1) detail::fail("Pipeline.replay", "a loop or a branch is still being recorded");
        const std::optional<GraphPipeline>& whole = blocks_.front();
        if (!whole) return;
        launch.perform("Pipeline.replay", deviceOf(gpuOf(whole->device())), streams, interruptible ? &watch : nullptr,
                       [&] { whole->launch(); });
    }

    std::string dot() {
        const Busy busy(*this);
        return blocks_.front().value_or(GraphPipeline(deviceOf(theCpu))).dot();
    }

private:
    /// The flag needs no lock, since it changes under the GIL.
    class Busy {
    public:
        explicit Busy(Pipeline& pipeline) : busy_(pipeline.busy_) {
            if (std::exchange(busy_, true)) detail::fail("Pipeline", "it is in use on another thread");
        }
        Busy(const Busy&) = delete;
        Busy& operator=(const Busy&) = delete;
        ~Busy() { busy_ = false; }

    private:
        bool& busy_;
    };

    std::optional<GraphPipeline> close() {
        const Busy busy(*this);
        if (blocks_.size() == 1) detail::fail("Pipeline", "no loop or branch is open");
        auto body = blocks_.back();
        blocks_.pop_back();
        return body;
    }

    int deviceFor(const std::optional<Values>& condition) const {
        return gpu.value_or(condition ? gpuOf(condition->buffer.device) : theCpu);
    }

    static Condition questionOf(detail::Binder& binder, const Values& condition) {
        binder.own("the condition", condition.buffer, false);
        return {static_cast<const unsigned char*>(condition.buffer.memory.get()),
                static_cast<int>(detail::sizeOf(condition.type)), condition.type >= NumberType::Float32};
    }

    std::vector<std::optional<GraphPipeline>> blocks_{1};
    bool busy_ = false;
};

}  // namespace eagle::python
