// The nodes that a new node of a graph waits for.
#pragma once

#include <eagle/cuda/traits.h>

#include <initializer_list>
#include <vector>

namespace eagle::cuda {

/// The nodes that a new node of a graph waits for.
class Dependencies {
public:
    /// With none given, also as a literal `{}`, the node follows the previous one.
    Dependencies() : followsPrevious_(true) {}

    /// The node waits for this one, or for nothing if it is Graph::root().
    Dependencies(NodeId id) : ids_{id} {}
    /// The node waits for all of these.
    Dependencies(std::initializer_list<NodeId> ids) : ids_(ids) {}

    /// The node waits for all ids in the container. An empty container means the root: it waits for nothing.
    template <NodeIdRange Range> Dependencies(Range&& ids) {
        for (const NodeId id : ids) ids_.push_back(id);
    }

private:
    friend class Graph;

    std::vector<NodeId> ids_;
    bool followsPrevious_ = false;
};

}  // namespace eagle::cuda
