// Records calls once, and replays them: as a CUDA graph on a GPU, or on one team of CPU threads.
#pragma once

#include <eagle/graph/detail/CpuExecutor.h>
#include <eagle/graph/detail/Drawing.h>
#include <eagle/graph/detail/Recording.h>
#if EAGLE_CUDA
#include <eagle/graph/detail/GpuExecutor.h>
#endif

namespace eagle {

/// Records calls once, and replays them. Pass it to a call in place of a Device. It is a cheap shared handle, for one
/// thread at a time, and may be dropped while it runs. A change reaches later launches only, and builds nothing again.
///
/// It keeps its nodes' columns alive, though not borrowed memory or what a body points to. It keeps the arrays and not
/// your variables, so assigning another array to one changes no replay. A recorded call's result is zero before the
/// first replay, and each replay rewrites it.
///
/// A bad call throws when it is recorded, and adds nothing. So does one whose replay would differ from the direct
/// calls. While there has been no launch since the first recorded call, that is the next call after a read of what the
/// pipeline writes, and a call on a column that was changed since an earlier call took it.
///
/// A node waits for the earlier ones that write what it touches, or read what it writes. That is judged by addresses,
/// so borrowed arrays may overlap. On a GPU the rest run side by side, inside a loop too. A barrier waits for all
/// earlier nodes, and all later ones wait for it. These are barriers:
/// - A loop or a branch. With driver 580, graphs in which one could run beside other nodes sometimes faulted or hung.
/// - A body that holds a pointer or a reference, such as a RefScanner, or has a Scalar of a struct that could hold one,
///   since it may touch anything. Pass a `table` or the Scanner as a column instead.
/// - Every 512th node of a long run.
///
/// Memory that a body reaches through a global, or through a pointer stored in an array, is not seen.
///
/// On a CPU, consecutive `forEach`, `fill` and `copy` nodes over the same samples run tile by tile, while the data is
/// in cache, unless one of them writes another's `table`.
class GraphPipeline {
public:
    /// Makes an empty pipeline for this device.
    template <class = void>
    explicit GraphPipeline(const Device& device)
        : recording_(std::make_shared<detail::Recording>(device, makeExecutor<>)) {}

    /// The device on which it replays.
    const Device& device() const { return recording_->device(); }

    /// Calls on the result are recorded, with no name.
    operator Target() const { return named(""); }

    /// Calls on the result are recorded under this name, for errors, profilers, drawings and setEnabled. A CPU opens an
    /// NVTX range of that name in each replay, if `EAGLE_CUDA` is on. A GPU opens it while it builds, for a profiler to
    /// lay over the graph's nodes.
    Target named(std::string name) const { return Target({device(), recording_, std::move(name)}); }

    /// Builds the replay now. Otherwise the first launch after any recording does.
    void build() const { recording_->build("GraphPipeline::build"); }

    /// Replays the calls, and allocates nothing once built. On a GPU the replay is queued; on a CPU it has finished on
    /// return. Throws while the device's stream is being captured, and leaves that capture intact.
    ///
    /// An index out of range, records or a stack with too little room, or a run or a loop that reaches its default step
    /// limit, lets the replay finish. The error is thrown here on a CPU, and on a GPU by this thread's next wait. What
    /// a host function or a CPU body throws arrives unchanged, from here or from the device's next wait; a CPU stops
    /// there, with some nodes partly run, while a GPU goes on. The next replay works.
    void launch() const {
        const auto held = recording_;  // a host function may drop the last handle
        held->launch();
    }

    /// As launch() on a Device. Another pipeline records a copy of this one, with its present size and switches. Throws
    /// if the target is on another device.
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

    /// Makes each per-sample operation cover its first n samples, or all if it has fewer. That includes copies, fills
    /// and reductions, and of `only(scanner)` it leaves the active samples among them. A `table` stays whole. In an
    /// Outcome, the other samples are Running after 0 steps. The copy of another pipeline heeds both sizes. Throws if n
    /// is beyond every recorded length.
    void setLogicalSize(std::size_t n) const { recording_->setLogicalSize(n); }

    /// Switches all nodes of this name off or on. The others keep their order, and results keep their last values. A
    /// node is any call, a whole loop or branch, or a copied pipeline and the nodes within it.
    template <class = void> void setEnabled(const std::string& name, bool enabled) const {
        recording_->setEnabled(name, enabled);
    }

    /// The nodes and edges, in Graphviz's DOT.
    template <class = void> std::string dot() const {
        return detail::Drawing<detail::DotSyntax>::of(recording_->nodes());
    }
    /// The nodes and edges, for Mermaid.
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

/// Prints the pipeline's DOT.
template <class = void> std::ostream& operator<<(std::ostream& out, const GraphPipeline& pipeline) {
    return out << pipeline.dot();
}

}  // namespace eagle
