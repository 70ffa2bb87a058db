// A graph whose edges follow from the variables that its nodes use.
#pragma once

#include <eagle/core/detail/DependencyTracker.h>
#include <eagle/cuda/Graph.h>
#include <eagle/cuda/stream/Stream.h>
#include <muda/ComputeGraphVar.h>
#include <muda/GraphViewer.h>
#include <muda/detail/GraphNode.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace muda {

/// Who may launch a ComputeGraph.
enum class ComputeGraphFlag : std::uint8_t {
    HostLaunch,   ///< Only the host may.
    DeviceLaunch  ///< Kernels may too, within the limits of eagle::cuda::Graph::deviceLauncher.
};

/// A graph whose edges follow from the variables that its nodes use. It is for one thread at a time.
///
/// A node's closure runs at the first launch, and again after a variable that it uses has been updated, so what it
/// refers to must still be alive. If it then does other kinds of work or uses other variables, the graph is rebuilt. A
/// closure that adds to, or launches, its own graph throws.
///
/// While a closure runs, the thread's default stream is being captured, so what it puts there is recorded, not run. A
/// launcher on an unrelated stream is refused; a raw call on one cannot be seen, and runs at once.
class ComputeGraph : eagle::detail::Pinned {
public:
    /// A new node that waits for its closure: `graph.create_node("name") << [&] { ... };`
    class [[nodiscard]] NodeSlot {
    public:
        /// Adds the node. Its closure may take the node's `cudaStream_t`, for raw stream work and library calls. Throws
        /// if the graph is for device launch and already has a viewer.
        template <class Closure>
            requires std::invocable<Closure&> || std::invocable<Closure&, cudaStream_t>
        void operator<<(Closure closure) const {
            graph_->add(name_,
                        [held = std::make_shared<Closure>(std::move(closure))]([[maybe_unused]] cudaStream_t stream) {
                            if constexpr (std::invocable<Closure&>) {
                                (*held)();
                            } else {
                                (*held)(stream);
                            }
                        });
        }

    private:
        friend class ComputeGraph;

        NodeSlot(ComputeGraph& graph, std::string_view name) : graph_(&graph), name_(name) {}

        ComputeGraph* graph_;
        std::string name_;
    };

    /// Makes an empty graph over the manager's variables.
    explicit ComputeGraph(ComputeGraphVarManager& manager, ComputeGraphFlag flag = ComputeGraphFlag::HostLaunch)
        : manager_(&manager), flag_(flag) {}

    /// Starts a node of this name. Give it its closure with `<<`.
    NodeSlot create_node(std::string_view name) { return {*this, name}; }

    /// Builds the graph on first use, patches in any updates, and launches it. Throws, with its name, if a variable
    /// that a node uses is unset.
    void launch(cudaStream_t stream = nullptr) {
        const detail::LabelledLaunch label("ComputeGraph::launch");
        launch_as(label.operation(), detail::target(stream, label.operation()));
    }

    /// For debugging: after the stream's earlier work, runs the closures in order with no graph, and waits after each,
    /// so that a fault names its node.
    void launch_serial(cudaStream_t stream = nullptr) {
        const Busy busy(*this, "ComputeGraph::launch_serial");
        detail::drain(stream, "ComputeGraph::launch_serial");
        for (const detail::GraphNode& node : nodes_) {
            cudaGetLastError();
            node.run(*manager_, false);
            detail::check(cudaGetLastError(), node.operation());
            detail::drain({}, node.operation());
            detail::rethrowFailureOf({});
        }
    }

    /// Brings the graph up to date. A kernel that launches it sees the variables as of the last viewer() or launch(). A
    /// node of another graph that calls this uses all of this graph's variables, and so follows their updates.
    ///
    /// Once a graph for device launch has a viewer, it keeps its nodes and edges, and an update that would change them
    /// throws. Uploading a change waits for the graph's earlier launches from the host. If a node of another graph took
    /// the viewer, that graph's next launch waits for its own earlier ones, and uploads the change.
    GraphViewer viewer() & {
        GraphViewer view(prepare("ComputeGraph::viewer"));
        view.owner_ = this;
        view.lifetime_ = lifetime_.token();
        view.host_launch_ = [](void* graph, cudaStream_t stream, std::string_view operation) {
            static_cast<ComputeGraph*>(graph)->launch_as(operation, stream);
        };
        held_by_kernels_ = view.is_device_launchable();
        if (detail::NodeScope* outer = detail::NodeScope::current; outer != nullptr && held_by_kernels_) {
            for (const detail::GraphNode& node : nodes_) {
                for (const detail::Use& use : node.uses) outer->add({use.var, use.writes, use.version, true});
            }
        }
        return view;
    }

    /// The same as viewer().
    operator GraphViewer() & { return viewer(); }

    /// Writes DOT: each node with its variables and kernels, and the edges. The variables must be set.
    void graphviz(std::ostream& out) {
        refresh("ComputeGraph::graphviz");
        out << assemble(true);
    }

private:
    // Refuses a closure that adds to, or launches, its own graph.
    class Busy : eagle::detail::Pinned {
    public:
        Busy(ComputeGraph& graph, std::string_view operation) : flag_(&graph.busy_) {
            if (std::exchange(*flag_, true)) detail::fail(operation, "called from a closure of the same graph");
        }
        ~Busy() { *flag_ = false; }

    private:
        bool* flag_;
    };

    void add(const std::string& name, std::function<void(cudaStream_t)> closure) {
        const Busy busy(*this, "ComputeGraph::create_node");
        if (held_by_kernels_) detail::fail("ComputeGraph::create_node", "cannot add \"", name, "\": ", frozen);
        nodes_.push_back({name, std::move(closure), {}, {}});
        outdated_ = true;
    }

    void launch_as(std::string_view operation, cudaStream_t stream) { prepare(operation).launch(stream, operation); }

    /// Records the nodes that are new or use an updated variable, and patches them into the launcher where it can.
    void refresh(std::string_view operation) {
        const Busy busy(*this, operation);
        const auto updated = [](const detail::Use& use) { return use.version != use.var->version_; };
        const auto same = [](const detail::Use& a, const detail::Use& b) {
            return a.var == b.var && a.writes == b.writes;
        };
        for (std::size_t index = 0; index < nodes_.size(); ++index) {
            detail::GraphNode& node = nodes_[index];
            if (node.work && std::ranges::none_of(node.uses, updated)) continue;
            if (launcher_ && std::ranges::any_of(node.uses, &detail::Use::indirect)) {
                const eagle::cuda::Stream waiting;  // the graph that the node launches may not change while it runs
                detail::LauncherAccess::instance(*launcher_, operation).synchronize(waiting, operation);
            }
            const std::vector<detail::Use> before = node.uses;
            node.record(*manager_);
            const bool patchable =
                !std::exchange(outdated_, true) && launcher_ && std::ranges::equal(before, node.uses, same);
            outdated_ = !(patchable && detail::LauncherAccess::replace(*launcher_, index, node.work.cuda()));
            unpublished_ = true;
        }
    }

    detail::Instance<>& prepare(std::string_view operation) {
        refresh(operation);
        if (outdated_ || !launcher_) {
            if (held_by_kernels_) detail::fail(operation, "an update changed which work a node does, but ", frozen);
            const eagle::cuda::Graph graph = assemble(false);
            launcher_ = flag_ == ComputeGraphFlag::DeviceLaunch ? graph.deviceLauncher() : graph.launcher();
            outdated_ = unpublished_ = false;
        }
        detail::Instance<>& instance = detail::LauncherAccess::instance(*launcher_, operation);
        if (std::exchange(unpublished_, false)) instance.publish();
        return instance;
    }

    eagle::cuda::Graph assemble(bool name_variables) const {
        eagle::cuda::Graph graph;
        eagle::detail::DependencyTracker tracker;
        std::vector<eagle::cuda::NodeId> ids;
        for (const detail::GraphNode& node : nodes_) {
            std::string title = node.name;
            std::vector<eagle::detail::Access> accesses;
            for (const detail::Use& use : node.uses) {
                accesses.push_back({use.var, 1, use.writes});
                if (name_variables) title += (use.writes ? "\nwrites " : "\nreads ") + use.var->name();
            }
            std::vector<eagle::cuda::NodeId> after;
            for (const std::size_t earlier : tracker.add(std::move(accesses))) after.push_back(ids[earlier]);
            ids.push_back(graph.addNode(node.work, after, eagle::cuda::Sizing::fixed()));
            graph.setName(ids.back(), std::move(title));
        }
        return graph;
    }

    static constexpr const char* frozen = "a graph for device launch keeps its shape once it has a viewer";

    ComputeGraphVarManager* manager_;
    ComputeGraphFlag flag_;
    std::vector<detail::GraphNode> nodes_;
    std::optional<eagle::cuda::Launcher> launcher_;
    bool outdated_ = true;      // the launcher must be built anew
    bool unpublished_ = false;  // it has been patched since its last upload
    bool held_by_kernels_ = false;
    bool busy_ = false;
    eagle::cuda::detail::Lifetime lifetime_;
};

}  // namespace muda
