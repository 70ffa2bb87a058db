// Collects the variables that a graph node's closure uses while it runs.
#pragma once

#include <eagle/cuda/detail/StreamRef.h>
#include <muda/Config.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace muda {

class ComputeGraphVarBase;
class ComputeGraphVarManager;

namespace detail {

struct Use {
    const ComputeGraphVarBase* var;
    bool writes;
    std::uint64_t version;  // of the value that the closure saw
    bool indirect = false;  // by a graph that the node's kernels launch
};

struct NodeScope : eagle::detail::Pinned {
    static inline thread_local NodeScope* current = nullptr;

    NodeScope(std::string_view called, const ComputeGraphVarManager& vars, bool recorded)
        : operation(called), manager(&vars), is_recorded(recorded), outer_(std::exchange(current, this)) {}

    ~NodeScope() { current = outer_; }

    void add(const Use& use) {
        for (Use& known : uses) {
            if (known.var != use.var) continue;
            known.writes = known.writes || use.writes;
            known.indirect = known.indirect || use.indirect;
            return;
        }
        uses.push_back(use);
    }

    std::string_view operation;
    const ComputeGraphVarManager* manager;
    bool is_recorded;  // false in a serial launch
    std::vector<Use> uses;

private:
    NodeScope* outer_;
};

/// The stream for a piece of work. Refuses one that would run a node's work now and leave it out of the graph.
inline cudaStream_t target(StreamRef stream, std::string_view operation) {
    const NodeScope* node = NodeScope::current;
    if (node != nullptr && node->is_recorded && !stream.isCapturing(operation)) {
        fail(operation, "its stream is not part of ", node->operation,
             "; inside a node, use the default stream or one forked from it");
    }
    return stream.get();
}

}  // namespace detail
}  // namespace muda
