// What a graph accepts as a node's dependencies, and as a kernel's arguments.
#pragma once

#include <eagle/cuda/NodeId.h>

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

namespace eagle::cuda {

template <class T>
concept SingleNodeId = std::same_as<std::remove_cvref_t<T>, NodeId>;

/// Any container, array or view of ids.
template <class T>
concept NodeIdRange = requires(T& range) {
    { *std::ranges::begin(range) } -> SingleNodeId;
    std::ranges::end(range);
};

template <class T>
concept NodeDependencies = SingleNodeId<T> || NodeIdRange<T>;

/// The arguments fit the parameters of a kernel of this type.
template <class Kernel, class... Arguments>
concept KernelArguments = std::invocable<Kernel, Arguments...>;

/// The nodes that a new node waits for.
class Dependencies {
public:
    /// None given, also as a literal `{}`: the node follows the previous one.
    Dependencies() = default;

    Dependencies(NodeId id) : ids_(std::in_place, 1, id) {}
    Dependencies(std::initializer_list<NodeId> ids) : ids_(ids) {}

    /// A container that turns out empty means the root: the node waits for nothing.
    template <NodeIdRange Range> Dependencies(Range&& ids) : ids_(std::in_place) {
        for (const NodeId id : ids) ids_->push_back(id);
    }

private:
    friend class Graph;

    std::optional<std::vector<NodeId>> ids_;
};

}  // namespace eagle::cuda
