// A GraphPipeline whose first call decides its device, and whose loops are opened and closed as `with` blocks are.
#pragma once

#include <eagle/graph/GraphPipeline.h>
#include <eagle/graph/LoopOutcome.h>

#include "CallerArrays.h"

namespace eagle::python {

class Pipeline {
public:
    explicit Pipeline(std::optional<int> device) : gpu(device) {}

    std::optional<int> gpu;
    Monitor monitor;
    CallerArrays arrays;

    /// Records on the innermost open block, or else ahead of all that are open.
    void record(int device, const std::function<void(const Target&)>& work, bool outermost = false);

    /// Starts a block, which is a pipeline of its own until one of the next three closes it.
    void open();
    std::optional<GraphPipeline> close();
    void closeBranch(const Values& condition);

    /// Without a condition it makes `passes` passes, and otherwise at most so many.
    LoopOutcome closeLoop(MaxSteps passes, const std::optional<Values>& condition);

    void replay(const Streams& streams, bool interruptible);
    std::string dot();

private:
    int deviceFor(const std::optional<Values>& condition) const {
        return gpu.value_or(condition ? gpuOf(condition->buffer.device) : theCpu);
    }

    std::vector<std::optional<GraphPipeline>> blocks_{1};
    bool busy_ = false;  // it needs no lock, since it changes under the GIL
};

void definePipeline(nb::module_& module);

}  // namespace eagle::python
