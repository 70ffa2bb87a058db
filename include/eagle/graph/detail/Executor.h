// What a pipeline needs of the replay that a back end builds for it.
#pragma once

#include <eagle/data/Device.h>
#include <eagle/graph/detail/Node.h>
#if EAGLE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace eagle::detail {

inline constexpr const char* launchName = "GraphPipeline::launch";

/// An NVTX range, for a profiler to show. It needs the CUDA toolkit's header, but no GPU.
class ProfiledRange : Pinned {
public:
#if EAGLE_CUDA
    explicit ProfiledRange(const char* name) { nvtxRangePushA(name); }
    ~ProfiledRange() { nvtxRangePop(); }
#else
    explicit ProfiledRange(const char* /*name*/) {}
    ~ProfiledRange() {}  // NOLINT(modernize-use-equals-default): or the variable would count as unused
#endif
};

/// An executor refers to the nodes that it was built from, which must not change but for their switches.
class Executor : Pinned {
public:
    virtual ~Executor() = default;

    virtual void launch() = 0;

    /// Makes later launches follow the nodes' switches.
    virtual void applySwitches() = 0;
};

}  // namespace eagle::detail
