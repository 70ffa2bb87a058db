#include "Pipeline.h"

#include <eagle/graph/ControlFlow.h>

#include "Condition.h"

namespace eagle::python {
namespace {

class Busy : detail::Pinned {
public:
    explicit Busy(bool& busy) : busy_(busy) {
        if (std::exchange(busy_, true)) detail::fail("Pipeline", "it is in use on another thread");
    }
    ~Busy() { busy_ = false; }

private:
    bool& busy_;
};

Condition questionOf(detail::Binder& binder, const Values& condition) {
    binder.own("the condition", condition.buffer, false);
    return {static_cast<const unsigned char*>(condition.buffer.memory.get()),
            static_cast<int>(detail::sizeOf(condition.type)), condition.type >= NumberType::Float32};
}

}  // namespace

void Pipeline::record(int device, const std::function<void(const Target&)>& work, bool outermost) {
    const Busy busy(busy_);
    std::optional<GraphPipeline>& block = outermost ? blocks_.front() : blocks_.back();
    const GraphPipeline target = block ? *block : GraphPipeline(deviceOf(device));
    work(target);
    block = target;
    gpu = device;
}

void Pipeline::open() {
    const Busy busy(busy_);
    blocks_.emplace_back();
}

std::optional<GraphPipeline> Pipeline::close() {
    const Busy busy(busy_);
    if (blocks_.size() == 1) detail::fail("Pipeline", "no loop or branch is open");
    auto body = blocks_.back();
    blocks_.pop_back();
    return body;
}

void Pipeline::closeBranch(const Values& condition) {
    const auto body = close();
    record(deviceFor(condition), [&](const Target& target) {
        detail::Recording& recording = *detail::Recording::of(target);
        detail::Binder binder("when", target);
        const auto enter = detail::decisionOf(binder, questionOf(binder, condition),
                                              kernelFor(target.device(), "decisionKernel<eagle::python::Condition>"));
        auto nodes = recording.recordBody([&] {
            if (body) body->launch(target);
        });
        recording.add(detail::Node(binder.operation, enter, {}, {std::move(nodes), {}}), "");
    });
}

LoopOutcome Pipeline::closeLoop(MaxSteps passes, const std::optional<Values>& condition) {
    const auto body = close();
    std::optional<LoopOutcome> outcome;
    record(deviceFor(condition), [&](const Target& target) {
        const Device& device = target.device();
        detail::Binder binder(condition ? "do_while" : "repeat", target);
        const auto pass = [&] {
            if (body) body->launch(target);
            Condition goesOn = condition ? questionOf(binder, *condition) : Condition{};
            goesOn.cancelled = monitor.flagOn(device);
            return goesOn;
        };
        outcome = detail::recordLoop(binder, target, {passes, !condition}, pass,
                                     kernelFor(device, "decisionKernel<BeginLoop>"),
                                     kernelFor(device, "decisionKernel<EndPass<eagle::python::Condition>>"));
    });
    arrays.waits = true;
    return outcome.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void Pipeline::replay(const Streams& streams, bool interruptible) {
    const Busy busy(busy_);
    if (blocks_.size() > 1) detail::fail("Pipeline.replay", "a loop or a branch is still being recorded");
    const std::optional<GraphPipeline>& whole = blocks_.front();
    if (!whole) return;
    arrays.perform("Pipeline.replay", gpuOf(whole->device()), streams, interruptible ? &monitor : nullptr,
                   [&] { whole->launch(); });
}

std::string Pipeline::dot() {
    const Busy busy(busy_);
    return blocks_.front().value_or(GraphPipeline(deviceOf(theCpu))).dot();
}

void definePipeline(nb::module_& module) {
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::init<std::optional<int>>(), "gpu"_a.none())
        .def_ro("gpu", &Pipeline::gpu)
        .def_ro("monitor", &Pipeline::monitor)
        .def_prop_ro("waits", [](const Pipeline& self) { return self.arrays.waits; })
        .def("open", &Pipeline::open)
        .def("abandon", [](Pipeline& self) { self.close(); })
        .def(
            "close_loop",
            [](Pipeline& self, std::optional<std::int64_t> passes, const std::optional<Values>& condition) {
                const LoopOutcome outcome = self.closeLoop(limitOf(passes), condition);
                return std::tuple(statusesOf(outcome.status), Values::of(outcome.steps, false, true));
            },
            "passes"_a.none(), "condition"_a.none())
        .def("close_branch", &Pipeline::closeBranch)
        .def("current_streams",
             [](const Pipeline& self) { return self.arrays.currentStreams(self.gpu.value_or(theCpu)); })
        .def(
            "replay",
            [](Pipeline& self, const Streams& streams, const Monitor*, bool interruptible) {
                self.replay(streams, interruptible);
            },
            "streams"_a, "monitor"_a.none(), "interruptible"_a)
        .def("dot", &Pipeline::dot);
}

}  // namespace eagle::python
