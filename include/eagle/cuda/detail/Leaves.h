// Lists the work in a cudaGraph_t, through any depth of child graphs.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Driver.h>

#include <vector>

namespace eagle::cuda::detail {

/// A node that does something: neither a child graph nor an empty node.
struct Leaf {
    cudaGraphNode_t node;
    cudaGraphNodeType type;

    /// The kinds that can be switched off, and that a graph launched from the device may hold.
    bool isKernelCopyOrFill() const {
        return type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy || type == cudaGraphNodeTypeMemset;
    }

    const char* kind() const {
        switch (type) {
            case cudaGraphNodeTypeKernel:
                return "kernel";
            case cudaGraphNodeTypeMemcpy:
                return "copy";
            case cudaGraphNodeTypeMemset:
                return "fill";
            case cudaGraphNodeTypeHost:
                return "host function";
            case cudaGraphNodeTypeEventRecord:
                return "event record";
            case cudaGraphNodeTypeWaitEvent:
                return "event wait";
            case cudaGraphNodeTypeMemAlloc:
                return "memory allocation";
            case cudaGraphNodeTypeMemFree:
                return "memory free";
            case cudaGraphNodeTypeConditional:
                return "conditional";
            default:
                return "external operation";
        }
    }
};

template <class = void> std::vector<cudaGraphNode_t> nodesOf(cudaGraph_t graph) {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph, nullptr, &count), "reading a graph");
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) check(cudaGraphGetNodes(graph, nodes.data(), &count), "reading a graph");
    return nodes;
}

template <class = void> std::vector<Leaf> leavesOf(std::vector<cudaGraphNode_t> nodes) {
    std::vector<Leaf> leaves;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
        CUgraphNodeType type{};  // the driver is asked, since a runtime fails on a kind of node that it does not know
        check(Driver::get().getNodeType(nodes[k], &type), "reading a graph");
        const Leaf leaf{nodes[k], static_cast<cudaGraphNodeType>(type)};
        if (leaf.type == cudaGraphNodeTypeGraph) {
            cudaGraph_t child = nullptr;
            check(cudaGraphChildGraphNodeGetGraph(leaf.node, &child), "reading a graph");
            for (cudaGraphNode_t node : nodesOf(child)) nodes.push_back(node);
        } else if (leaf.type != cudaGraphNodeTypeEmpty) {
            leaves.push_back(leaf);
        }
    }
    return leaves;
}

}  // namespace eagle::cuda::detail
