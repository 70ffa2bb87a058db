// An NVTX range, for a profiler to show. It needs the CUDA toolkit's header, but no GPU.
#pragma once

#include <eagle/core/Config.h>

#if EAGLE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace eagle::detail {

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

}  // namespace eagle::detail
