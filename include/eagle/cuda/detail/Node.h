// What a Graph, and each of its launchers, knows about a node.
#pragma once

#include <eagle/cuda/Sizing.h>
#include <eagle/cuda/detail/KernelNode.h>
#include <eagle/cuda/detail/Leaves.h>

#include <optional>
#include <string>
#include <vector>

namespace eagle::cuda::detail {

struct Node {
    std::size_t index = 0;
    cudaGraphNode_t handle = nullptr;
    std::vector<std::size_t> after;
    std::optional<Sizing> sizing;
    std::string name;

    /// The names of its kernels and the kinds of its other work; only the first `most`.
    template <class = void> std::string contents(std::string_view separator, std::size_t most) const {
        const std::vector<Leaf> leaves = leavesOf({handle});
        std::string list = leaves.empty() ? "empty" : "";
        for (std::size_t k = 0; k < std::min(leaves.size(), most); ++k) {
            if (k > 0) list += separator;
            list += leaves[k].type == cudaGraphNodeTypeKernel ? KernelNode(leaves[k].node).name() : leaves[k].kind();
        }
        return leaves.size() > most ? text(list, separator, "and ", leaves.size() - most, " more") : list;
    }

    /// What errors call it, as in: node 2 "sort" (histogram, scatter).
    template <class = void> std::string label() const {
        return text("node ", index, name.empty() ? "" : " \"" + name + '"', " (", contents(", ", 4), ')');
    }
};

/// Throws unless the sizing suits every kernel among the leaves.
template <class = void>
void checkSizing(const Sizing& sizing, const std::vector<Leaf>& leaves, std::string_view operation) {
    bool counted = false;
    for (const Leaf& leaf : leaves) {
        if (leaf.type == cudaGraphNodeTypeKernel && KernelNode(leaf.node).count(sizing, operation)) counted = true;
    }
    if (Resizer::countIndexOf(sizing) && !counted) {
        fail(operation, "a count argument is named, but the node has no kernel");
    }
}

}  // namespace eagle::cuda::detail
