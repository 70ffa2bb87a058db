// Refuses a replay in which a node would use a Scanner before anything has run it.
#pragma once

#include <eagle/data/detail/Buffer.h>
#include <eagle/graph/detail/Node.h>

namespace eagle::detail {

class ScannerOrder {
public:
    /// After this, `admit` allocates nothing.
    template <class = void> void reserveFor(const std::vector<Node>& nodes) {
        std::size_t runs = 0;
        eachNode(nodes, [&](const Node& node) { runs += node.operation.runsScanner != nullptr; });
        run_.reserve(runs);
    }

    /// Throws, or marks the Scanners that the replay runs. A run in a branch counts, since the host knows no better.
    template <class = void> void admit(const std::vector<Node>& nodes) {
        run_.clear();
        follow(nodes);
        for (bool* const hasRun : run_) *hasRun = true;
    }

private:
    template <class = void> void follow(const std::vector<Node>& nodes) {
        for (const Node& node : nodes) {
            if (!node.enabled() || node.passes == 0) continue;
            if (node.kind != Node::Kind::Loop) check(node.operation);
            for (const std::vector<Node>& body : node.bodies) follow(body);
            if (node.kind == Node::Kind::Loop) check(node.operation);  // its condition is read after a pass
            if (node.operation.runsScanner) run_.push_back(node.operation.runsScanner.get());
        }
    }

    template <class = void> void check(const Operation& operation) const {
        for (const auto& hasRun : operation.unrunScanners) {
            if (!*hasRun && std::count(run_.begin(), run_.end(), hasRun.get()) == 0) failUnrun(operation.name);
        }
    }

    std::vector<bool*> run_;
};

}  // namespace eagle::detail
