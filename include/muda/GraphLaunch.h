// Launches an instantiated graph as a link of a chain.
#pragma once

#include <muda/GraphViewer.h>
#include <muda/LaunchBase.h>

namespace muda {

/// Launches a graph as a link of a chain.
class GraphLaunch : public LaunchBase<GraphLaunch> {
public:
    /// Works on this stream.
    MUDA_GENERIC GraphLaunch(cudaStream_t stream = nullptr) MUDA_NOEXCEPT : LaunchBase(stream) {}

    /// Launches on this launcher's stream, whichever stream the graph's owner has. Throws if the viewer views nothing,
    /// or its owner is gone.
    GraphLaunch& launch(const GraphViewer& graph) {
        const detail::LabelledLaunch label("GraphLaunch::launch");
        if (graph.owner_ == nullptr) detail::fail(label.operation(), "the viewer views no graph");
        if (!graph.lifetime_.alive()) {
            detail::fail(label.operation(),
                         "the viewer's Launcher or ComputeGraph is gone; keep that for as long as the viewer is used");
        }
        graph.host_launch_(graph.owner_, detail::target(m_stream, label.operation()), label.operation());
        return *this;
    }

    /// The same for a Launcher, which may be a temporary.
    GraphLaunch& launch(const eagle::cuda::Launcher& launcher) { return launch(GraphViewer(launcher)); }
};

}  // namespace muda
