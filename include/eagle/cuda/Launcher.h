// Replays an instantiated graph, and changes it between replays.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/NodeId.h>
#include <eagle/cuda/Sizing.h>
#include <eagle/cuda/detail/Instance.h>
#include <eagle/cuda/detail/LiveKernel.h>
#include <eagle/cuda/detail/Node.h>
#include <eagle/cuda/detail/Switching.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace eagle::cuda {
namespace detail {
struct LauncherAccess;
}

/// Replays a graph. It is made by Graph::launcher, and is independent of the graph and of its other launchers. It may
/// be destroyed while it runs. A change applies to later launches only, and never instantiates again. It is for one
/// thread at a time. A call throws if its id is not that of a node that the graph had when the launcher was made.
class Launcher {
public:
    /// Queues a replay, with exactly one `cudaGraphLaunch`. On a stream that is being captured it throws, and so does
    /// the end of that capture.
    template <class = void> void launch() const { instance("Launcher::launch").launch(stream_, "Launcher::launch"); }

    /// Blocks the host until the launches have finished, then rethrows what a host node threw.
    template <class = void> void synchronize() const {
        instance("Launcher::synchronize").synchronize(stream_, "Launcher::synchronize");
    }

    /// Sets the stream of later launches. At first it is the graph's.
    void stream(detail::StreamRef stream) { stream_ = stream; }
    /// The stream of the next launch.
    cudaStream_t stream() const noexcept { return stream_.get(); }

    /// Borrows the handle. Null once moved from.
    cudaGraphExec_t cuda() const noexcept { return instance_ ? instance_->lend() : nullptr; }

    /// The largest logical size: the most that any resizable kernel covers. A kernel that covers less stops at its own
    /// limit. Without resizable kernels there is no capacity, and any size leaves the graph as it is.
    std::optional<std::int64_t> capacity() const {
        std::optional<std::int64_t> largest;
        for (const Node& node : nodes_) {
            for (const detail::LiveKernel<>& kernel : node.kernels) {
                if (const auto own = kernel.capacity()) largest = std::max(*own, largest.value_or(0));
            }
        }
        return largest;
    }

    /// Makes later launches cover n samples, by each node's Sizing. It calls the driver only for the kernels that
    /// change, and with n = 0 no resizable kernel runs. A captured `forEach` shrinks by whole blocks of 256 samples. A
    /// captured run or solve cannot shrink, so give its node Sizing::fixed.
    ///
    /// Throws, and changes nothing, if n is negative or beyond capacity(). It also throws if a node of several kernels
    /// has no Sizing, since one of them may be a library's, which must not shrink.
    template <class = void> void setLogicalSize(std::int64_t n) {
        constexpr std::string_view operation = "Launcher::setLogicalSize";
        if (n < 0) detail::fail(operation, "the size is negative: ", n);
        for (const Node& node : nodes_) {
            if (node.sizing || node.kernels.size() <= 1) continue;
            detail::fail(operation, node.label(), " holds ", node.kernels.size(),
                         " kernels, and one may be a library's, which must not shrink; give the node a Sizing");
        }
        if (const auto most = capacity(); most && n > *most) {
            detail::fail(operation, "the size ", n, " is beyond the capacity of ", *most);
        }
        size_ = n;
        update(nodes_, operation);
    }

    /// As Graph::setSizing, for this launcher alone.
    template <class = void> void setSizing(NodeId id, const Sizing& sizing) {
        constexpr std::string_view operation = "Launcher::setSizing";
        Node& node = find(id, operation);
        detail::checkSizing(sizing, node.leaves, operation);
        for (detail::LiveKernel<>& kernel : node.kernels) kernel.setSizing(sizing, operation);
        node.sizing = sizing;
        update({&node, 1}, operation);
    }

    /// Switches a node of kernels, copies and fills off or on. Its dependents still run, in their order. Throws for any
    /// other kind of node, and for a fill of several rows.
    template <class = void> void setEnabled(NodeId id, bool enabled) {
        constexpr std::string_view operation = "Launcher::setEnabled";
        Node& node = find(id, operation);
        for (const detail::Leaf& leaf : node.leaves) {
            if (leaf.isKernelCopyOrFill()) continue;
            detail::fail(operation, node.label(),
                         " cannot be switched: only kernels, copies and fills can, and it holds: ", leaf.kind());
        }
        if (node.enabled == enabled) return;
        const detail::RelaxedCapture relaxed;
        std::vector<detail::Leaf> others = node.leaves;  // kernels also heed the logical size
        std::erase_if(others, [](const detail::Leaf& leaf) { return leaf.type == cudaGraphNodeTypeKernel; });
        detail::switchLeaves(instance_->exec(), others, enabled, operation);
        node.enabled = enabled;
        update({&node, 1}, operation, true);
    }

    /// Replaces all arguments of the node's one kernel. Each value must have its parameter's type: none is converted.
    /// Once a logical size is set, it decides the count argument. Throws unless the node has one kernel, and the values
    /// match in number, in width, and in being integers, floats or pointers.
    ///
    /// The arguments of an `extern "C"` kernel can only be counted by asking the driver for one too many. So this call,
    /// or a count argument, on such a kernel shows under compute-sanitizer as a harmless failed `cuFuncGetParamInfo`.
    template <class... Values> void setArguments(NodeId id, Values... values) {
        [[maybe_unused]] std::size_t index = 0;
        const std::array<detail::NewArgument, sizeof...(Values)> list{detail::NewArgument(index++, values)...};
        replaceArguments(id, list, true, "Launcher::setArguments");
    }

    /// As setArguments, for the one argument `index` (from 0).
    template <class Value> void setArgument(NodeId id, std::size_t index, Value value) {
        const detail::NewArgument argument(index, value);
        replaceArguments(id, {&argument, 1}, false, "Launcher::setArgument");
    }

private:
    friend class Graph;
    friend struct detail::LauncherAccess;

    struct Node : detail::Node {
        std::vector<detail::Leaf> leaves;
        std::vector<detail::LiveKernel<>> kernels;
        bool enabled = true;
    };

    template <class = void>
    Launcher(std::unique_ptr<detail::Instance<>> instance, std::uint64_t graph, const std::vector<detail::Node>& nodes,
             detail::StreamRef stream)
        : instance_(std::move(instance)), graph_(graph), stream_(stream) {
        for (const detail::Node& original : nodes) {
            Node& node = nodes_.emplace_back(Node{original, {}, {}});
            node.handle = instance_->find(original.handle);
            node.leaves = detail::leavesOf({node.handle});
            for (const detail::Leaf& leaf : node.leaves) {
                if (leaf.type != cudaGraphNodeTypeKernel) continue;
                node.kernels.emplace_back(instance_->exec(), leaf.node, node.sizing.value_or(Sizing::perThread()),
                                          "Graph::launcher");
            }
        }
    }

    detail::Instance<>& instance(std::string_view operation) const { return *detail::held(instance_, operation); }

    template <class = void> Node& find(NodeId id, std::string_view operation) {
        instance(operation);
        if (id.graph_ != graph_) detail::fail(operation, "the id is not that of a node of this launcher's graph");
        if (id.index_ >= nodes_.size()) detail::fail(operation, "node ", id.index_, " was added after launcher()");
        return nodes_[id.index_];
    }

    template <class = void>
    void replaceArguments(NodeId id, std::span<const detail::NewArgument> values, bool all,
                          std::string_view operation) {
        Node& node = find(id, operation);
        if (node.kernels.size() != 1) {
            detail::fail(operation, node.label(), " holds ", node.kernels.size(), " kernels, not one");
        }
        detail::LiveKernel<>& kernel = node.kernels.front();
        if (all && values.size() != kernel.argumentCount()) {
            detail::fail(operation, node.label(), " takes ", kernel.argumentCount(), " arguments, not ", values.size());
        }
        kernel.setArguments(values, operation);
        update({&node, 1}, operation);
    }

    template <class = void> void update(std::span<Node> nodes, std::string_view operation, bool changed = false) {
        const detail::Instance<>& patched = instance(operation);
        std::optional<detail::RelaxedCapture> relaxed;  // begun at the first change, since it is a driver call too
        for (Node& node : nodes) {
            for (detail::LiveKernel<>& kernel : node.kernels) {
                if (!kernel.want(size_, node.enabled)) continue;
                if (!relaxed) relaxed.emplace();
                kernel.update(operation);
            }
        }
        if (changed || relaxed) patched.publish();
    }

    std::unique_ptr<detail::Instance<>> instance_;
    std::uint64_t graph_;
    detail::StreamRef stream_;
    std::vector<Node> nodes_;
    std::optional<std::int64_t> size_;
};

/// What the muda layer needs of a Launcher, beyond its public calls.
struct detail::LauncherAccess {
    static Instance<>& instance(const Launcher& launcher, std::string_view operation) {
        return launcher.instance(operation);
    }

    /// As Instance::replace. The node must not be resized, switched or given arguments afterwards.
    template <class = void> static bool replace(Launcher& launcher, std::size_t node, cudaGraph_t work) {
        return launcher.instance_->replace(launcher.nodes_[node].handle, work);
    }
};

}  // namespace eagle::cuda
