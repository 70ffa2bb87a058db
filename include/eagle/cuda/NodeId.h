// The name by which a graph and its launchers know a node.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace eagle::cuda {

/// It knows its graph, so an id from another graph is refused. One made by default names no node.
class NodeId {
public:
    constexpr NodeId() = default;

    /// Nodes count from 0 in the order they were added. Errors and DOT use this number.
    constexpr std::size_t index() const noexcept { return index_; }

    auto operator<=>(const NodeId&) const = default;

private:
    friend class Graph;
    friend class Launcher;

    constexpr NodeId(std::uint64_t graph, std::size_t index) : graph_(graph), index_(index) {}

    std::uint64_t graph_ = 0;
    std::size_t index_ = 0;
};

}  // namespace eagle::cuda
