// Replays a pipeline on the CPU: the calling thread walks the nodes in order, and one team helps with the large ones.
#pragma once

#include <eagle/graph/detail/Executor.h>
#include <eagle/graph/detail/ProfiledRange.h>
#include <eagle/graph/detail/TiledNodes.h>

#include <span>

namespace eagle::detail {

template <class = void> class CpuExecutor final : public Executor {
public:
    CpuExecutor(const Device& device, const std::vector<Node>& nodes, const std::size_t* limit)
        : team_(backendOf(device).threads()), steps_(plan(nodes)), limit_(limit) {
        eachNode(nodes, [&](const Node& node) {
            team_.reserve(node.operation.threadScratch);
            if (node.operation.faults) faults_.push_back(node.operation.faults.get());
        });
    }

    /// As on a GPU, a fault lets the replay finish.
    void launch() override {
        for (const FaultSlot* slot : faults_) *slot->taken = 0;
        // A host function stays outside the parallel region, since it may use OpenMP itself.
        const auto onHost = [](const Step& step) { return step.node->kind == Node::Kind::HostFunction; };
        for (auto first = steps_.begin(); first != steps_.end();) {
            const auto end = onHost(*first) ? first + 1 : std::find_if(first, steps_.end(), onHost);
            first->gathersTeam = team_.stayFor(first->gathersTeam && !onHost(*first), [&] { run({first, end}); });
            first = end;
        }
        for (const FaultSlot* slot : faults_) {
            if (*slot->taken != 0) throw FaultError(*slot->record);
        }
    }

    void applySwitches() override {}

private:
    /// One node, or several element-wise ones.
    struct Step {
        const Node* node;
        std::string name;
        std::optional<TiledNodes<>> tiled;
        std::array<std::vector<Step>, 2> bodies;
        bool gathersTeam = true;  // whether the steps from here to the next host function shared work the last time
    };

    static std::vector<Step> plan(const std::vector<Node>& nodes) {
        std::vector<Step> steps;
        for (const Node& node : nodes) {
            const bool elementWise = node.operation.onRange != nullptr;
            if (Step* last = steps.empty() ? nullptr : &steps.back(); elementWise && last && last->tiled) {
                if (last->tiled->add(node)) {
                    last->name.append(", ").append(node.operation.name);
                    continue;
                }
            }
            steps.push_back({&node, node.operation.name, std::nullopt, {plan(node.bodies[0]), plan(node.bodies[1])}});
            if (elementWise) steps.back().tiled.emplace().add(node);
        }
        return steps;
    }

    void run(std::span<Step> steps) {
        for (Step& step : steps) {
            const Node& node = *step.node;
            if (!step.tiled && !node.enabled()) continue;
            const ProfiledRange range(step.name.c_str());
            if (step.tiled) {
                step.tiled->run(team_, limit_);
            } else if (node.kind == Node::Kind::Loop) {
                for (bool more = node.enter.onCpu(); more; more = node.again.onCpu()) run(step.bodies[0]);
            } else if (node.kind == Node::Kind::Branch) {
                run(step.bodies[node.enter.onCpu() ? 0 : 1]);
            } else if (node.kind == Node::Kind::HostFunction) {
                node.hostFunction();
            } else {
                node.operation.onCpu(team_, node.samples(limit_));
            }
        }
    }

    cpu::detail::Team team_;
    std::vector<Step> steps_;
    const std::size_t* limit_;
    std::vector<const FaultSlot*> faults_;
};

}  // namespace eagle::detail
