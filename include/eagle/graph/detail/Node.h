// What a pipeline has recorded: a tree of operations in program order, from which either back end builds its replay.
#pragma once

#include <eagle/data/detail/Operation.h>
#include <eagle/graph/detail/Decisions.h>

#include <array>
#include <optional>
#include <string>

struct CUgraph_st;  // what a cudaGraph_t points to

namespace eagle::detail {

/// A name by which a node can be switched.
struct Switch {
    std::string name;
    bool on = true;

    bool operator==(const Switch&) const = default;
};

/// A yes or no that is worked out on the device.
struct Decision {
    std::function<bool()> onCpu;
    std::function<void(const GpuCall&, const GpuConditions&)> onGpu;
};

struct Node {
    enum class Kind : std::uint8_t { Work, HostFunction, Captured, Loop, Branch };

    explicit Node(Operation work) : operation(std::move(work)), length(operation.samples.length) {}

    /// All host functions count as writing one place, which keeps them in order.
    Node(Operation declared, std::function<void()> function)
        : kind(Kind::HostFunction), operation(std::move(declared)), hostFunction(std::move(function)) {
        static const char host = 0;
        operation.accesses.push_back({&host, 1, true});
    }

    Node(Operation declared, std::shared_ptr<CUgraph_st> graph)
        : kind(Kind::Captured), operation(std::move(declared)), captured(std::move(graph)) {}

    /// A loop, or with no `next` a branch. It is a barrier: with driver 580, about one random graph in a hundred
    /// faulted or hung when a conditional node could run beside other nodes.
    Node(Operation own, Decision first, Decision next, std::array<std::vector<Node>, 2> inside)
        : kind(next.onCpu ? Kind::Loop : Kind::Branch),
          operation(std::move(own)),
          enter(std::move(first)),
          again(std::move(next)),
          bodies(std::move(inside)) {
        operation.barrier = true;
        for (const std::vector<Node>& body : bodies) {
            for (const Node& node : body) length = std::max(length, node.length);
        }
    }

    Kind kind = Kind::Work;
    Operation operation;
    std::size_t length = 0;        // as recorded; the copy in another pipeline may cover less
    std::vector<Switch> switches;  // its own name, if any, then those of the pipelines that it came in
    bool named = false;

    std::function<void()> hostFunction;
    std::shared_ptr<CUgraph_st> captured;

    // A branch runs bodies[0] if `enter`, or else bodies[1]. A loop runs bodies[0] if `enter`, and then while `again`.
    Decision enter;
    Decision again;
    std::array<std::vector<Node>, 2> bodies;
    std::uint32_t passes = 1;  // of a loop, if the host knows their number

    bool enabled() const {
        return std::all_of(switches.begin(), switches.end(), [](const Switch& each) { return each.on; });
    }

    /// What it covers in a pipeline whose logical size is at `limit`.
    Samples samples(const std::size_t* limit) const {
        Samples covered = operation.samples;
        if (!operation.coversRows) covered.limit = limit;
        return covered;
    }
};

/// Calls `visit(node)` for each node, those inside loops and branches included.
template <class Nodes, class Visit> void eachNode(Nodes& nodes, const Visit& visit) {
    for (auto& node : nodes) {
        visit(node);
        for (auto& body : node.bodies) eachNode(body, visit);
    }
}

/// For each node, the earlier ones that it must wait for.
template <class = void> std::vector<std::vector<std::size_t>> edgesOf(const std::vector<Node>& nodes) {
    DependencyTracker tracker;
    std::vector<std::vector<std::size_t>> edges;
    edges.reserve(nodes.size());
    for (const Node& node : nodes) {
        edges.push_back(node.operation.barrier ? tracker.addBarrier() : tracker.add(node.operation.accesses));
    }
    return edges;
}

}  // namespace eagle::detail
