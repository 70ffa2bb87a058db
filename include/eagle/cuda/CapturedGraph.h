// The move-only owner of a cudaGraph_t.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Owned.h>

namespace eagle::cuda {

/// The move-only owner of a `cudaGraph_t`, as StreamCapturer::end returns it.
class CapturedGraph {
public:
    /// Owns no graph.
    CapturedGraph() = default;

    /// Becomes the graph's owner.
    explicit CapturedGraph(cudaGraph_t graph) noexcept : graph_(graph) {}

    /// Borrows the handle. Null when empty.
    cudaGraph_t cuda() const noexcept { return graph_.get(); }

    /// Makes the caller the owner.
    [[nodiscard]] cudaGraph_t release() noexcept { return graph_.release(); }

    /// As `release()`, for `cudaGraph_t graph = capturer.end();`.
    operator cudaGraph_t() && noexcept { return release(); }

    /// Whether it owns a graph.
    explicit operator bool() const& noexcept { return graph_ != nullptr; }

    /// The same for a temporary, whose test would otherwise take the conversion above, and leak.
    explicit operator bool() && noexcept { return graph_ != nullptr; }

private:
    detail::Owned<cudaGraph_t, cudaGraphDestroy> graph_;
};

}  // namespace eagle::cuda
