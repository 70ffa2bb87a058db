// Records calls once, and replays them: as a CUDA graph on a GPU, or on one team of CPU threads.
#pragma once

#include <eagle/graph/detail/CpuExecutor.h>
#include <eagle/graph/detail/Drawing.h>
#include <eagle/graph/detail/Recording.h>
#if EAGLE_CUDA
#include <eagle/graph/detail/GpuExecutor.h>
#endif

namespace eagle {

/// A cheap shared handle, for one thread at a time. Pass it to a call in place of a Device. It keeps what its nodes use
/// alive, and may be dropped while it runs. A change reaches later launches only.
class GraphPipeline {
public:
    template <class = void>
    explicit GraphPipeline(const Device& device)
        : recording_(std::make_shared<detail::Recording>(device, makeExecutor<>)) {}

    const Device& device() const { return recording_->device(); }

    operator Target() const { return named(""); }

    /// Calls on the result are recorded under this name, for errors, profilers, drawings and setEnabled.
    Target named(std::string name) const { return Target({device(), recording_, std::move(name)}); }

    /// Does now what the first launch after any recording would do.
    void build() const { recording_->build("GraphPipeline::build"); }

    /// On a GPU the replay is queued; on a CPU it has finished on return.
    void launch() const {
        const auto held = recording_;  // a host function may drop the last handle
        held->launch();
    }

    /// As launch() on a Device. Another pipeline records a copy of this one, with its present size and switches.
    template <class = void> void launch(const Target& target) const {
        if (target.device() != device()) {
            detail::fail(detail::launchName, "the pipeline is on ", device().description(), ", but the target is on ",
                         target.device().description());
        }
        if (const std::uint64_t first = detail::destinationOf(target).firstSample; first != 0) {
            recording_->requireIndicesFrom(first);
        }
        if (detail::Recording* const outer = detail::Recording::of(target)) {
            outer->addCopyOf(*recording_, detail::destinationOf(target).name);
        } else {
            launch();
        }
    }

    /// Waits for all of the device's work so far, and throws if any of it failed.
    void synchronize() const { detail::backendOf(device()).synchronize("GraphPipeline::synchronize"); }

    /// Makes each per-sample operation cover its first n samples, or all if it has fewer.
    void setLogicalSize(std::size_t n) const { recording_->setLogicalSize(n); }

    /// Switches all nodes of this name off or on. The others keep their order, and results keep their last values.
    template <class = void> void setEnabled(const std::string& name, bool enabled) const {
        recording_->setEnabled(name, enabled);
    }

    template <class = void> std::string dot() const {
        return detail::Drawing<detail::DotSyntax>::of(recording_->nodes());
    }
    template <class = void> std::string mermaid() const {
        return detail::Drawing<detail::MermaidSyntax>::of(recording_->nodes());
    }

private:
    template <class = void>
    static std::unique_ptr<detail::Executor> makeExecutor(const Device& device, const std::vector<detail::Node>& nodes,
                                                          const std::size_t* limit) {
#ifdef __CUDA_ARCH__  // the executors have no kernels, so nvcc's device pass need not instantiate them
        return nullptr;
#else
#if EAGLE_CUDA
        if (device.isCuda()) return std::make_unique<detail::GpuExecutor<>>(device, nodes, limit);
#endif
        return std::make_unique<detail::CpuExecutor<>>(device, nodes, limit);
#endif
    }

    detail::Shared<detail::Recording> recording_;
};

template <class = void> std::ostream& operator<<(std::ostream& out, const GraphPipeline& pipeline) {
    return out << pipeline.dot();
}

}  // namespace eagle
