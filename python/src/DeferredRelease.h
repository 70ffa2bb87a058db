// Keeps the caller's GPU arrays alive until the work queued on them is done.
#pragma once

#include <memory>
#include <vector>

namespace eagle::python {

struct GpuArray {
    std::shared_ptr<void> memory;
    std::size_t bytes;
};

/// The caller must have released the GIL.
void releaseAfterWork(int gpu, const std::vector<GpuArray>& arrays);

/// It comes before Python shuts down.
void stopReleasing();

}  // namespace eagle::python
