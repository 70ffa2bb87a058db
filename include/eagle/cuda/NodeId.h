// The name by which a graph and its launchers know a node.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace eagle::cuda {

/// Names a node of a graph. It knows its graph, so an id from another graph is refused.
class NodeId {
public:
    /// Names no node.
    constexpr NodeId() = default;

    /// Nodes count from 0 in the order they were added. Errors and DOT use this number.
    constexpr std::size_t index() const noexcept { return index_; }

    /// Ids can be compared and sorted.
    auto operator<=>(const NodeId&) const = default;

private:
    friend class Graph;
    friend class Launcher;

    constexpr NodeId(std::uint64_t graph, std::size_t index) : graph_(graph), index_(index) {}

    std::uint64_t graph_ = 0;
    std::size_t index_ = 0;
};

}  // namespace eagle::cuda
