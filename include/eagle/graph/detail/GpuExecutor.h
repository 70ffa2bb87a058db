// Replays a pipeline as one CUDA graph, in which loops and branches are conditional nodes.
//
// Each operation is captured straight into the graph, behind the nodes that `DependencyTracker` finds. A one-thread
// kernel sets each condition. On compute capability 9 and later, a small kernel that follows another is launched early
// and waits inside (`KernelOrder.h`). That is safe only if both run. So where their names differ, a second graph is
// built, which has the early launches and serves the replays in which no node is off.
#pragma once

#include <eagle/cuda/detail/FlatGraph.h>
#include <eagle/cuda/detail/HostCall.h>
#include <eagle/cuda/detail/Switching.h>
#include <eagle/graph/detail/Executor.h>

#include <set>

namespace eagle::detail {

template <class = void> class GpuExecutor final : public Executor {
    using GraphNodes = cuda::detail::GraphNodes;

public:
    /// One that is not `switchable` runs every node, whatever its switches say.
    GpuExecutor(const Device& device, const std::vector<Node>& nodes, const std::size_t* limit, bool switchable = true)
        : device_(device), limit_(limit), switchable_(switchable) {
        const GpuScope scope(backendOf(device).gpu());
        check(cudaGraphCreate(graph_.out(), 0), launchName);
        const cuda::Stream capturing;  // not the device's, on which other threads may be working
        addAll({graph_.get(), capturing.cuda(), {}}, nodes);
        instantiate();
        if (switchable) applySwitches();
        if (slowedBySwitches_) allOn_ = std::make_unique<GpuExecutor>(device, nodes, limit, false);

        replay_.name = launchName;
        replay_.onGpu = [exec = exec_.get()](const GpuCall& call) {
            if (cuda::detail::StreamRef(call.stream).isCapturing(launchName)) {
                fail(launchName, "the device's stream is being captured, and a pipeline cannot be part of a capture");
            }
            check(cudaGraphLaunch(exec, call.stream), launchName);
        };
        eachNode(nodes, [&](const Node& node) {
            const auto& shared = node.operation.sharedWithHost;
            sharedWithHost_.insert(sharedWithHost_.end(), shared.begin(), shared.end());
            for (const auto& memory : node.operation.keptAlive) {
                if (SeenByHost::marks(memory)) replay_.keptAlive.assign(1, memory);  // one makes the replay wait
            }
            if (!node.operation.faults) return;
            sharedWithHost_.push_back(node.operation.faults);
            mayFault_.push_back(&node.operation);
            backendOf(device_).answerFor(node.operation);  // now, so that no replay allocates for it
        });
    }

    /// Launches may still be running, so the back end takes over the host memory that they use.
    ~GpuExecutor() override {
        closing_.emplace(backendOf(device_).gpu());
        for (const auto& memory : sharedWithHost_) backendOf(device_).holdUntilWait(memory);
    }

    void launch() override {
        Backend& backend = backendOf(device_);
        for (const Operation* operation : mayFault_) backend.answerFor(*operation);
        backend.run(allOn_ && !anyOff_ ? allOn_->replay_ : replay_);
    }

    /// A loop or a branch is off when its decision is, since its conditions then stay false.
    void applySwitches() override {
        const GpuScope scope(backendOf(device_).gpu());
        anyOff_ = false;
        for (Switched& work : switched_) {
            const bool enabled = work.node->enabled();
            anyOff_ = anyOff_ || !enabled;
            if (enabled == work.enabled) continue;
            cuda::detail::switchLeaves(exec_.get(), work.leaves, enabled, work.node->operation.name);
            work.enabled = enabled;
        }
    }

private:
    static constexpr auto check = cuda::detail::check;

    /// The place in a graph where the next work goes.
    struct Place {
        cudaGraph_t graph;
        cudaStream_t stream;
        GraphNodes after;
        bool afterKernel = false;
        bool switchedApart = false;  // from that kernel
    };

    /// The work in the graph that a node's switch acts on.
    struct Switched {
        const Node* node;
        std::vector<cuda::detail::Leaf> leaves;
        bool enabled = true;
    };

    /// Returns the place behind them all.
    Place addAll(const Place& start, const std::vector<Node>& nodes) {
        const auto edges = edgesOf(nodes);
        std::vector<GraphNodes> tails;
        const auto behind = [&](const std::vector<std::size_t>& earlier, const std::vector<Switch>& switches) {
            Place place = start;
            for (const std::size_t k : earlier) place.after.insert(place.after.end(), tails[k].begin(), tails[k].end());
            std::ranges::sort(place.after);
            place.after.erase(std::unique(place.after.begin(), place.after.end()), place.after.end());
            place.afterKernel = earlier.size() == 1 && endingInKernels_.contains(&nodes[earlier[0]]);
            place.switchedApart = switchable_ && place.afterKernel && nodes[earlier[0]].switches != switches;
            return place;
        };

        std::vector<bool> awaited(nodes.size());
        for (std::size_t k = 0; k < nodes.size(); ++k) {
            tails.push_back(add(behind(edges[k], nodes[k].switches), nodes[k]));
            for (const std::size_t earlier : edges[k]) awaited[earlier] = true;
        }
        std::vector<std::size_t> last;
        for (std::size_t k = 0; k < nodes.size(); ++k) {
            if (!awaited[k]) last.push_back(k);
        }
        return behind(last, {});
    }

    /// Returns what later work must wait for.
    GraphNodes add(const Place& place, const Node& node) {
        const ProfiledRange range(node.operation.name);  // a profiler lays it over the graph nodes made within
        GraphNodes tails;
        if (node.kind == Node::Kind::Work) {
            tails = capture(place, node, node.operation.onGpu);
        } else if (node.kind == Node::Kind::HostFunction) {
            tails = {addHostFunction(place, node)};
        } else if (node.kind == Node::Kind::Captured) {
            check(cudaGraphAddChildGraphNode(&tails.emplace_back(), place.graph, place.after.data(), place.after.size(),
                                             node.captured.get()),
                  node.operation.name);
        } else {
            return addConditionals(place, node);
        }
        noteSwitched(node, place, tails);
        return tails;
    }

    // The decision to enter is a kernel, since a condition's default applies once a launch and not once a pass of an
    // outer loop. An else is a second node, since CUDA has its own only from 12.8.
    GraphNodes addConditionals(const Place& place, const Node& node) {
        const char* name = node.operation.name;
        const bool loop = node.kind == Node::Kind::Loop;
        GpuConditions conditions{cuda::detail::newCondition(place.graph, name), 0, !node.bodies[1].empty()};
        if (conditions.hasNo) conditions.ifNo = cuda::detail::newCondition(place.graph, name);
        const auto decide = [&](const Place& where, const Decision& decision) {
            return capture(where, node, [&](const GpuCall& call) { decision.onGpu(call, conditions); });
        };

        GraphNodes tails = decide(place, node.enter);
        noteSwitched(node, place, tails);
        for (int side = 0; side < (conditions.hasNo ? 2 : 1); ++side) {
            const auto conditional =
                cuda::detail::addConditional(place.graph, tails, side == 0 ? conditions.ifYes : conditions.ifNo,
                                             loop ? cudaGraphCondTypeWhile : cudaGraphCondTypeIf, name);
            const Place end = addAll({conditional.body, place.stream, {}}, node.bodies[side]);
            if (loop) {
                decide(end, node.again);
            } else {
                fillIfEmpty({conditional.body, place.stream, {}}, node);
            }
            tails = {conditional.node};
        }
        return tails;
    }

    // A driver before 570 hangs on a conditional node whose body is empty. Operations on no samples leave it so too.
    void fillIfEmpty(const Place& body, const Node& node) {
        if (!cuda::detail::leavesOf(cuda::detail::nodesOf(body.graph)).empty()) return;
        const char* name = node.operation.name;
        void* const word = cuda::detail::spareWord(false, name);
        capture(body, node,
                [&](const GpuCall& call) { check(cudaMemsetAsync(word, 0, sizeof(int), call.stream), name); });
    }

    GraphNodes capture(const Place& place, const Node& node, const std::function<void(const GpuCall&)>& enqueue) {
        // An early launch relies on both kernels running, so they must be switched as one.
        const bool early = place.afterKernel && !place.switchedApart;
        slowedBySwitches_ = slowedBySwitches_ || place.switchedApart;
        return cuda::detail::captureInto(place.graph, place.after, place.stream, node.operation.name,
                                         [&] { enqueue({place.stream, node.samples(limit_), early}); });
    }

    // What the function throws goes to the next wait on the device's stream.
    cudaGraphNode_t addHostFunction(const Place& place, const Node& node) const {
        using namespace cuda::detail;
        const auto call =
            std::make_shared<HostCall>(share([function = node.hostFunction](cudaError_t) { function(); }),
                                       std::make_shared<Mailbox>(StreamRef(device_.stream()).identity(), false));
        keepAlive(place.graph, call, ClosureCollector::start());
        const cudaHostNodeParams parameters{HostCall::runNode, call.get()};
        cudaGraphNode_t added = nullptr;
        check(cudaGraphAddHostNode(&added, place.graph, place.after.data(), place.after.size(), &parameters),
              node.operation.name);
        return added;
    }

    void noteSwitched(const Node& node, const Place& place, const GraphNodes& tails) {
        switched_.push_back({&node, cuda::detail::leavesOf(cuda::detail::nodesBetween(place.after, tails))});
        const auto& leaves = switched_.back().leaves;
        const bool oneTail = node.kind == Node::Kind::Work && tails.size() == 1 && !leaves.empty();
        if (oneTail && leaves.front().type == cudaGraphNodeTypeKernel) endingInKernels_.insert(&node);
    }

    void instantiate() {
        cudaGraphInstantiateParams outcome{};
        const cudaError_t status = cudaGraphInstantiateWithParams(exec_.out(), graph_.get(), &outcome);
        if (status == cudaSuccess) return;
        const auto culprit = std::ranges::find_if(switched_, [&](const Switched& work) {
            return std::ranges::count(work.leaves, outcome.errNode_out, &cuda::detail::Leaf::node) > 0;
        });
        check(status, culprit == switched_.end() ? launchName : culprit->node->operation.name);
    }

    std::optional<GpuScope> closing_;  // first, so that the other members are destroyed within it
    Device device_;
    const std::size_t* limit_;
    bool switchable_;
    bool slowedBySwitches_ = false;
    bool anyOff_ = false;
    std::unique_ptr<GpuExecutor> allOn_;  // a faster twin, for the replays in which no node is off
    cuda::detail::Owned<cudaGraph_t, cudaGraphDestroy> graph_;
    cuda::detail::Owned<cudaGraphExec_t, cudaGraphExecDestroy> exec_;
    std::vector<Switched> switched_;
    std::set<const Node*> endingInKernels_;
    std::vector<std::shared_ptr<const void>> sharedWithHost_;
    std::vector<const Operation*> mayFault_;
    Operation replay_;
};

}  // namespace eagle::detail
