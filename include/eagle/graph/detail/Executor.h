// What a pipeline needs of the replay that a back end builds for it.
#pragma once

#include <eagle/data/Device.h>
#include <eagle/graph/detail/Node.h>

namespace eagle::detail {

inline constexpr const char* launchName = "GraphPipeline::launch";

/// It refers to the nodes that it was built from, which must not change but for their switches.
class Executor : Pinned {
public:
    virtual ~Executor() = default;

    virtual void launch() = 0;

    /// Makes later launches follow the nodes' switches.
    virtual void applySwitches() = 0;
};

}  // namespace eagle::detail
