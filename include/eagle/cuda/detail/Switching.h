// Switches one node of an instantiated graph off or on, for later launches.
#pragma once

#include <eagle/cuda/detail/Driver.h>
#include <eagle/cuda/detail/Leaves.h>

#include <map>
#include <mutex>

namespace eagle::cuda::detail {

/// A word that nobody reads, in the current context's memory or in pinned memory. It goes with the context, since
/// freeing it at exit could open another.
template <class = void> void* spareWord(bool onHost, std::string_view operation) {
    static std::mutex mutex;
    static std::map<std::pair<unsigned long long, bool>, void*> words;
    unsigned long long context = 0;
    check(Driver::get().getContextId(nullptr, &context), operation);
    const std::lock_guard lock(mutex);
    void*& word = words[{context, onHost}];
    if (word == nullptr) check(onHost ? cudaMallocHost(&word, sizeof(int)) : cudaMalloc(&word, sizeof(int)), operation);
    return word;
}

// With driver 580, the work behind a disabled fill does not wait for the work before it, and the launch may even
// fault. So a fill that is off stays enabled, and writes one spare word.
template <class = void>
void switchFill(cudaGraphExec_t exec, cudaGraphNode_t node, bool on, std::string_view operation) {
    cudaMemsetParams fill{};
    check(cudaGraphMemsetNodeGetParams(node, &fill), operation);
    if (!on) {
        if (fill.height > 1) fail(operation, "a fill of several rows cannot be switched off; write it as a kernel");
        cudaPointerAttributes where{};
        check(cudaPointerGetAttributes(&where, fill.dst), operation);
        fill.dst = spareWord(where.type == cudaMemoryTypeHost, operation);
        fill.width = 1;
    }
    check(cudaGraphExecMemsetNodeSetParams(exec, node, &fill), operation);
}

// CUDA cannot disable a host node, but can give it another function.
inline void switchHostFunction(cudaGraphExec_t exec, cudaGraphNode_t node, bool on, std::string_view operation) {
    cudaHostNodeParams call{};
    check(cudaGraphHostNodeGetParams(node, &call), operation);
    if (!on) call.fn = [](void*) {};
    check(cudaGraphExecHostNodeSetParams(exec, node, &call), operation);
}

template <class = void> void switchLeaf(cudaGraphExec_t exec, const Leaf& leaf, bool on, std::string_view operation) {
    if (leaf.type == cudaGraphNodeTypeMemset) {
        switchFill(exec, leaf.node, on, operation);
    } else if (leaf.type == cudaGraphNodeTypeHost) {
        switchHostFunction(exec, leaf.node, on, operation);
    } else {
        check(cudaGraphNodeSetEnabled(exec, leaf.node, on), operation);
    }
}

/// Switches all of the leaves, which are the other way now; or throws, and leaves them as they were.
template <class = void>
void switchLeaves(cudaGraphExec_t exec, const std::vector<Leaf>& leaves, bool on, std::string_view operation) {
    std::size_t done = 0;
    try {
        for (; done < leaves.size(); ++done) switchLeaf(exec, leaves[done], on, operation);
    } catch (const Error&) {
        while (done > 0) switchLeaf(exec, leaves[--done], !on, operation);
        throw;
    }
}

}  // namespace eagle::cuda::detail
