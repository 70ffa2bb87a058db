// Arranges captured work, kernels and host functions into a graph.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/core/detail/Dot.h>
#include <eagle/cuda/CapturedGraph.h>
#include <eagle/cuda/Dependencies.h>
#include <eagle/cuda/Launcher.h>
#include <eagle/cuda/Sizing.h>
#include <eagle/cuda/detail/Node.h>
#include <eagle/cuda/stream/HostCallback.h>
#include <eagle/cuda/traits.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace eagle::cuda {

/// The settings of a type-checked kernel node, for designated initializers.
struct KernelOptions {
    // NOLINTBEGIN(readability-redundant-member-init): without these, g++ warns a caller who leaves one out
    Dependencies after{};            ///< The nodes to wait for; by default, the previous one.
    std::optional<Sizing> sizing{};  ///< How the kernel follows a logical size; by default, Sizing::perThread.
    // NOLINTEND(readability-redundant-member-init)
    unsigned sharedBytes = 0;  ///< The dynamic shared memory of each block.
};

/// Arranges captured work, kernels and host functions into a graph. It is move-only, and for one thread at a time. A
/// node follows the previous one unless it is given dependencies.
///
/// A call throws if an id is not of this graph, if a Sizing does not suit the node's kernels, or if CUDA refuses it. A
/// call that throws adds nothing.
class Graph {
public:
    /// Makes an empty graph.
    template <class = void> Graph() { detail::check(cudaGraphCreate(graph_.out(), 0), "Graph"); }

    /// The dependency of a node that waits for nothing.
    static constexpr NodeId root() { return {0, ~std::size_t{0}}; }

    /// Sets the stream of the launchers made from now on. At first it is stream 0.
    void stream(detail::StreamRef stream) { stream_ = stream; }
    /// The stream that new launchers get.
    cudaStream_t stream() const noexcept { return stream_.get(); }

    /// The number of nodes.
    std::size_t size() const noexcept { return nodes_.size(); }

    /// Adds a copy of the work as one node. The handle stays the caller's. Throws if it is null, or holds an
    /// allocation, free or conditional node, which CUDA cannot copy: allocate beforehand, and give libraries their
    /// workspace.
    template <class = void>
    NodeId addNode(cudaGraph_t work, const Dependencies& after = {}, std::optional<Sizing> sizing = {}) {
        constexpr std::string_view operation = "Graph::addNode";
        if (work == nullptr) detail::fail(operation, "the captured graph is null, or has been moved from");
        for (const detail::Leaf& leaf : detail::leavesOf(detail::nodesOf(work))) {
            if (leaf.type == cudaGraphNodeTypeMemAlloc || leaf.type == cudaGraphNodeTypeMemFree ||
                leaf.type == cudaGraphNodeTypeConditional) {
                detail::fail(operation, "the work holds a ", leaf.kind(), " node, which CUDA cannot copy into a graph");
            }
        }
        return add(cudaGraphAddChildGraphNode, work, after, sizing, operation);
    }

    /// Adds a copy of a capture as one node.
    template <class = void>
    NodeId addNode(const CapturedGraph& work, const Dependencies& after = {}, std::optional<Sizing> sizing = {}) {
        return addNode(work.cuda(), after, sizing);
    }

    /// Adds a capture as one node, and leaves `work` empty.
    template <class = void>
    NodeId addNode(CapturedGraph&& work, const Dependencies& after = {}, std::optional<Sizing> sizing = {}) {
        const NodeId id = addNode(work.cuda(), after, sizing);
        work = {};
        return id;
    }

    /// Adds a kernel, with a copy of the arguments that `kernel` points to.
    template <class = void>
    NodeId addKernelNode(const cudaKernelNodeParams& kernel, const Dependencies& after = {},
                         std::optional<Sizing> sizing = {}) {
        const auto shape = [](dim3 d) { return detail::text(d.x, 'x', d.y, 'x', d.z); };
        return add(createKernelNode, &kernel, after, sizing,
                   detail::text("Graph::addKernelNode with grid ", shape(kernel.gridDim), ", block ",
                                shape(kernel.blockDim), " and ", kernel.sharedMemBytes, " shared bytes"));
    }

    /// Adds a kernel. The arguments are checked and converted as in a call of it.
    template <class... Parameters, class... Arguments>
        requires KernelArguments<void (*)(Parameters...), Arguments...>
    NodeId addKernelNode(const KernelOptions& options, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                         Arguments&&... arguments) {
        return [&](Parameters... values) {
            std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(std::addressof(values))...};
            const cudaKernelNodeParams node{
                reinterpret_cast<void*>(kernel), grid, block, options.sharedBytes, addresses.data(), nullptr};
            return addKernelNode(node, options.after, options.sizing);
        }(std::forward<Arguments>(arguments)...);
    }

    /// The same, with the default options.
    template <class... Parameters, class... Arguments>
        requires KernelArguments<void (*)(Parameters...), Arguments...>
    NodeId addKernelNode(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments&&... arguments) {
        return addKernelNode(KernelOptions{}, kernel, grid, block, std::forward<Arguments>(arguments)...);
    }

    /// Adds a host function, which runs once in each launch. All launchers share the one closure.
    template <class = void> NodeId addHostNode(const HostCallback& callback, const Dependencies& after = {}) {
        // This graph is never launched itself: each launcher gives its copy of the call a mailbox.
        auto call = std::make_unique<detail::HostCall>(callback.function_, nullptr);
        const cudaHostNodeParams node{detail::HostCall::runNode, call.get()};
        const NodeId id = add(cudaGraphAddHostNode, &node, after, {}, "Graph::addHostNode");
        calls_.push_back(std::move(call));
        return id;
    }

    /// Names the node in errors and in DOT.
    void setName(NodeId id, std::string name) { nodes_[indexOf(id, "Graph::setName")].name = std::move(name); }

    /// Sets how the node follows a logical size, in the launchers made from now on.
    template <class = void> void setSizing(NodeId id, const Sizing& sizing) {
        detail::Node& node = nodes_[indexOf(id, "Graph::setSizing")];
        detail::checkSizing(sizing, detail::leavesOf({node.handle}), "Graph::setSizing");
        node.sizing = sizing;
    }

    /// Instantiates the graph as it is now.
    template <class = void> [[nodiscard]] Launcher launcher() const { return instantiate(false, "Graph::launcher"); }

    /// As launcher(), and kernels may launch it too. Throws if the graph is empty, or holds anything but kernels,
    /// copies and fills. CUDA also demands one GPU, copies of device or pinned memory only, and no dynamic parallelism.
    template <class = void> [[nodiscard]] Launcher deviceLauncher() const {
        constexpr std::string_view operation = "Graph::deviceLauncher";
        bool empty = true;
        for (const detail::Node& node : nodes_) {
            for (const detail::Leaf& leaf : detail::leavesOf({node.handle})) {
                empty = false;
                if (leaf.isKernelCopyOrFill()) continue;
                detail::fail(operation, "a graph for device launch holds only kernels, copies and fills, but ",
                             node.label(), " holds: ", leaf.kind());
            }
        }
        if (empty) detail::fail(operation, "a graph for device launch cannot be empty");
        return instantiate(true, operation);
    }

    /// The graph in Graphviz's DOT, with the names of its nodes and kernels.
    template <class = void> std::string dot() const {
        std::string out = "digraph {\n    node [shape=box];\n";
        for (const detail::Node& node : nodes_) {
            const std::string title = node.name.empty() ? detail::text("node ", node.index) : node.name;
            const std::string label = eagle::detail::quoteDot(title + '\n' + node.contents("\n", ~std::size_t{0}));
            out += detail::text("    n", node.index, " [label=", label, "];\n");
            for (const std::size_t earlier : node.after) {
                out += detail::text("    n", earlier, " -> n", node.index, ";\n");
            }
        }
        return out + "}\n";
    }

private:
    static std::uint64_t nextSerial() {
        static std::atomic<std::uint64_t> last = 0;
        return ++last;
    }

    // CUDA reports a kernel with no code for this GPU as a bad handle here. Asking about the kernel gives the cause.
    static cudaError_t createKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* edges,
                                        std::size_t edgeCount, const cudaKernelNodeParams* kernel) {
        const cudaError_t status = cudaGraphAddKernelNode(node, graph, edges, edgeCount, kernel);
        if (status != cudaErrorInvalidResourceHandle) return status;
        cudaFuncAttributes attributes{};
        const cudaError_t cause = cudaFuncGetAttributes(&attributes, kernel->func);
        return cause == cudaSuccess ? status : cause;
    }

    std::size_t indexOf(NodeId id, std::string_view operation) const {
        detail::held(graph_, operation);
        if (id.graph_ != serial_) detail::fail(operation, "the id is not that of a node of this graph");
        return id.index_;
    }

    template <class = void>
    std::vector<std::size_t> resolve(const Dependencies& after, std::string_view operation) const {
        std::vector<std::size_t> indices;
        if (after.followsPrevious_) return nodes_.empty() ? indices : std::vector{nodes_.size() - 1};
        for (const NodeId id : after.ids_) {
            if (id != root()) indices.push_back(indexOf(id, operation));
        }
        std::ranges::sort(indices);
        indices.erase(std::unique(indices.begin(), indices.end()), indices.end());  // CUDA refuses a repeated edge
        return indices;
    }

    // `create` is one of CUDA's cudaGraphAdd...Node functions, and `what` is its last argument.
    template <class Create, class What>
    NodeId add(Create create, What what, const Dependencies& after, const std::optional<Sizing>& sizing,
               std::string_view operation) {
        detail::Node node{nodes_.size(), nullptr, resolve(after, operation), sizing, {}};
        std::vector<cudaGraphNode_t> edges(node.after.size());
        for (std::size_t k = 0; k < edges.size(); ++k) edges[k] = nodes_[node.after[k]].handle;
        const detail::RelaxedCapture relaxed;
        detail::check(create(&node.handle, detail::held(graph_, operation), edges.data(), edges.size(), what),
                      operation);
        try {
            if (sizing) detail::checkSizing(*sizing, detail::leavesOf({node.handle}), operation);
            nodes_.push_back(node);
        } catch (...) {
            detail::ignore(cudaGraphDestroyNode(node.handle));
            throw;
        }
        return {serial_, node.index};
    }

    template <class = void> Launcher instantiate(bool forDevice, std::string_view operation) const {
        const detail::RelaxedCapture relaxed;
        detail::releaseRetired();
        return {std::make_unique<detail::Instance<>>(detail::held(graph_, operation), forDevice, operation), serial_,
                nodes_, stream_};
    }

    detail::Owned<cudaGraph_t, cudaGraphDestroy> graph_;
    std::uint64_t serial_ = nextSerial();
    detail::StreamRef stream_;
    std::vector<detail::Node> nodes_;
    std::vector<std::unique_ptr<detail::HostCall>> calls_;
};

/// Prints the graph's DOT.
template <class = void> std::ostream& operator<<(std::ostream& out, const Graph& graph) { return out << graph.dot(); }

}  // namespace eagle::cuda
