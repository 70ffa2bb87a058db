// Replays a pipeline on the CPU: the calling thread walks the nodes in order, and one team helps with the large ones.
//
// If the last replay needed none of them, no region is opened. A host function ends the region, since it may use OpenMP
// itself.
#pragma once

#include <eagle/graph/detail/Executor.h>
#include <eagle/graph/detail/TiledNodes.h>

#include <span>

namespace eagle::detail {

template <class = void> class CpuExecutor final : public Executor {
public:
    CpuExecutor(const Device& device, const std::vector<Node>& nodes, const std::size_t* limit)
        : team_(backendOf(device).threads()), stages_(plan(nodes)), limit_(limit) {
        eachNode(nodes, [&](const Node& node) {
            team_.reserve(node.operation.threadScratch);
            if (node.operation.faults) faults_.push_back(node.operation.faults.get());
        });
    }

    /// As on a GPU, a fault lets the replay finish.
    void launch() override {
        for (const FaultSlot* slot : faults_) *slot->taken = 0;
        // A host function stays outside the parallel region, since it may use OpenMP itself.
        const auto onHost = [](const Stage& stage) { return stage.node->kind == Node::Kind::HostFunction; };
        for (auto first = stages_.begin(); first != stages_.end();) {
            const auto end = onHost(*first) ? first + 1 : std::find_if(first, stages_.end(), onHost);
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
    struct Stage {
        const Node* node;
        std::string name;
        std::optional<TiledNodes<>> tiled;
        std::array<std::vector<Stage>, 2> bodies;
        bool gathersTeam = true;  // whether the stages from here to the next host function shared work the last time
    };

    static std::vector<Stage> plan(const std::vector<Node>& nodes) {
        std::vector<Stage> stages;
        for (const Node& node : nodes) {
            const bool elementWise = node.operation.onRange != nullptr;
            if (Stage* last = stages.empty() ? nullptr : &stages.back(); elementWise && last && last->tiled) {
                if (last->tiled->add(node)) {
                    last->name.append(", ").append(node.operation.name);
                    continue;
                }
            }
            stages.push_back({&node, node.operation.name, std::nullopt, {plan(node.bodies[0]), plan(node.bodies[1])}});
            if (elementWise) stages.back().tiled.emplace().add(node);
        }
        return stages;
    }

    void run(std::span<Stage> stages) {
        for (Stage& stage : stages) {
            const Node& node = *stage.node;
            if (!stage.tiled && !node.enabled()) continue;
            const ProfiledRange range(stage.name.c_str());
            if (stage.tiled) {
                stage.tiled->run(team_, limit_);
            } else if (node.kind == Node::Kind::Loop) {
                for (bool more = node.enter.onCpu(); more; more = node.again.onCpu()) run(stage.bodies[0]);
            } else if (node.kind == Node::Kind::Branch) {
                run(stage.bodies[node.enter.onCpu() ? 0 : 1]);
            } else if (node.kind == Node::Kind::HostFunction) {
                node.hostFunction();
            } else {
                node.operation.onCpu(team_, node.samples(limit_));
            }
        }
    }

    cpu::detail::Team team_;
    std::vector<Stage> stages_;
    const std::size_t* limit_;
    std::vector<const FaultSlot*> faults_;
};

}  // namespace eagle::detail
