// A pipeline's state: its nodes, the loops and branches that are being recorded, and the replay built from them.
//
// A `Recording` is a tree of nodes. CUDA can neither clone nor nest a graph with conditional nodes, so a pipeline
// inside another is a copy of that tree, and each build makes a new, flat graph.
#pragma once

#include <eagle/data/Scalar.h>
#include <eagle/data/Target.h>
#include <eagle/data/detail/RunningChunk.h>
#include <eagle/graph/detail/Executor.h>
#include <eagle/graph/detail/ReplayCheck.h>
#include <eagle/graph/detail/ScannerOrder.h>

#include <algorithm>

namespace eagle::detail {

class Recording final : public Recorder {
public:
    using MakeExecutor = std::unique_ptr<Executor> (*)(const Device&, const std::vector<Node>&,
                                                       const std::size_t* limit);

    template <class = void>
    Recording(const Device& device, MakeExecutor makeExecutor)
        : limit_(device, size_), makeExecutor_(makeExecutor), add_(&Recording::add<>) {}

    /// The target's recording; null for a Device.
    static Recording* of(const Target& target) { return static_cast<Recording*>(destinationOf(target).recorder.get()); }

    const Device& device() const { return limit_.device(); }
    const std::vector<Node>& nodes() const { return nodes_; }
    int builds() const { return builds_; }

    [[gnu::cold]] void record(Operation operation, const std::string& name) override {
        (this->*add_)(Node(std::move(operation)), name);
    }

    template <class = void> void add(Node node, const std::string& name) {
        admit(node);
        node.named = !name.empty();
        append(std::move(node), name);
    }

    /// Checks an operation as if it were recorded now, for a caller who will add its work later, by `addExpected`.
    template <class = void> void expect(const Operation& operation) {
        requireStopped(operation.name);
        replayCheck().check(operation);
        replayCheck().add(operation);
    }

    /// What `calls` records is not refused for anything that the host has done since it was expected.
    template <class = void> void addExpected(const std::function<void()>& calls) {
        const Assigned scope(replayCheck_, decltype(replayCheck_)());
        calls();
    }

    /// The nodes that `calls` records. If it throws, they are dropped.
    template <class = void> std::vector<Node> recordBody(const std::function<void()>& calls) {
        std::vector<Node> body;
        const Assigned scope(open_, &body);
        replayCheck().recordBlock(calls);
        return body;
    }

    /// Adds copies of another pipeline's nodes, with the logical size and the switches that they have now.
    template <class = void> void addCopyOf(const Recording& inner, const std::string& name) {
        if (&inner == this) fail(launchName, "a pipeline cannot be recorded in itself");
        inner.requireIdle(launchName);
        std::vector<Node> copies = inner.nodes_;
        eachNode(copies, [&](Node& node) {
            admit(node);
            if (node.operation.coversRows) return;
            node.operation.samples.length = std::min(node.operation.samples.length, inner.size_);
        });
        for (Node& node : copies) append(std::move(node), name);
        inner.replayCheck_.reset();
    }

    /// Checks a launch on a later part of an ensemble. A replay has the indices with which it was recorded.
    template <class = void> void requireIndicesFrom(std::uint64_t first) const {
        eachNode(nodes_, [&](const Node& node) {
            for (const auto& place : node.operation.randoms) {
                if (place->firstSample == first) continue;
                fail(launchName, "this part of the ensemble starts at sample ", first, ", but ", node.operation.name,
                     " has a Random whose streams start at ", place->firstSample,
                     ". Give its reseed() this part's firstSample");
            }
            if (node.operation.firstIndex.value_or(first) == first) return;
            fail(launchName, "this part of the ensemble starts at sample ", first, ", but ", node.operation.name,
                 " was recorded with a sampleIndex or a Tally that counts from ", *node.operation.firstIndex,
                 ". Make that call on the chunk itself");
        });
    }

    void build(const char* operation) {
        requireIdle(operation);
        if (executor_) return;
        executor_ = makeExecutor_(device(), nodes_, limit_.data());
        ++builds_;
        scannerOrder_.reserveFor(nodes_);
        notesStarts_ = false;
        eachNode(nodes_, [&](const Node& node) { notesStarts_ = notesStarts_ || !node.operation.onStart.empty(); });
    }

    void launch() {
        const ProfiledRange range(launchName);
        build(launchName);
        admitLaunch();
        if (switched_) executor_->applySwitches();
        switched_ = false;
        const Assigned scope(launching_, true);
        if (notesStarts_) noteStarts(nodes_, 1);
        executor_->launch();
    }

    void setLogicalSize(std::size_t n) {
        constexpr const char* operation = "GraphPipeline::setLogicalSize";
        requireIdle(operation);
        if (n > PTRDIFF_MAX) fail(operation, "the size is negative: ", static_cast<std::ptrdiff_t>(n));
        if (n > longest_) fail(operation, "the size ", n, " is beyond the longest recorded length, ", longest_);
        if (n != size_) backendOf(device()).upload(operation, limit_.data(), &n, sizeof(n));
        size_ = n;
    }

    template <class = void> void setEnabled(const std::string& name, bool enabled) {
        constexpr const char* operation = "GraphPipeline::setEnabled";
        requireIdle(operation);
        bool found = false;
        eachNode(nodes_, [&](Node& node) {
            for (Switch& each : node.switches) {
                if (each.name != name) continue;
                each.on = enabled;
                found = true;
            }
        });
        if (!found) fail(operation, "no node is named \"", name, "\"; record it on pipeline.named(name)");
        std::erase(off_, name);
        if (!enabled) off_.push_back(name);
        switched_ = true;
        scannersChecked_ = false;
    }

private:
    /// Gives a variable a value for a scope.
    template <class T> class Assigned : detail::Pinned {
    public:
        Assigned(T& variable, const T& value) : variable_(variable), before_(std::exchange(variable, value)) {}
        ~Assigned() { variable_ = before_; }

    private:
        T& variable_;
        T before_;
    };

    /// The host does not learn what the device decides, so a branch and a doWhile's body count as running once.
    void noteStarts(const std::vector<Node>& nodes, std::uint64_t times) const {
        for (const Node& node : nodes) {
            if (!node.enabled() || node.passes == 0) continue;
            node.operation.noteStart(std::min(node.operation.samples.length, size_), times);
            for (const std::vector<Node>& body : node.bodies) noteStarts(body, times * node.passes);
        }
    }

    void requireStopped(const char* operation) const {
        if (launching_) fail(operation, "the pipeline is running; its own nodes cannot change or launch it");
    }

    void requireIdle(const char* operation) const {
        requireStopped(operation);
        if (open_ != &nodes_) fail(operation, "a loop or a branch of the pipeline is still being recorded");
    }

    // Refused on the CPU too, so that a pipeline that works there also works on a GPU.
    template <class = void> void admit(const Node& node) {
        requireStopped(node.operation.name);
        if (open_ != &nodes_ && node.kind == Node::Kind::HostFunction) {
            fail(node.operation.name,
                 "a host function cannot be recorded in a loop or a branch, which stays on the device");
        }
        replayCheck().check(node.operation);
    }

    template <class = void> void admitLaunch() {
        announce({launchName, {}, true});
        if (RunningChunk* const chunk = RunningChunk::current) {
            eachNode(nodes_, [&](const Node& node) { chunk->admit(node.operation, true); });
        }
        if (!scannersChecked_) {
            scannerOrder_.admit(nodes_);
            scannersChecked_ = true;
        }
        replayCheck_.reset();
    }

    template <class = void> ReplayCheck<>& replayCheck() { return ReplayCheck<>::ofThisThread(replayCheck_); }

    template <class = void> void append(Node node, const std::string& name) {
        if (!name.empty()) node.switches.push_back({name, std::count(off_.begin(), off_.end(), name) == 0});
        ReplayCheck<>& check = replayCheck();
        check.add(node.operation);
        for (const auto& body : node.bodies) eachNode(body, [&](const Node& each) { check.add(each.operation); });
        if (open_ == &nodes_) {
            scannersChecked_ = false;
            executor_.reset();
            longest_ = std::max(longest_, node.length);
        }
        open_->push_back(std::move(node));
    }

    std::size_t size_ = PTRDIFF_MAX;
    Scalar<std::size_t> limit_;  // the device's copy of size_
    std::size_t longest_ = 0;
    std::vector<Node> nodes_;
    std::vector<Node>* open_ = &nodes_;
    std::vector<std::string> off_;
    MakeExecutor makeExecutor_;
    void (Recording::*add_)(Node, const std::string&);  // spares the files that make no pipeline its compilation
    std::unique_ptr<Executor> executor_;
    int builds_ = 0;
    bool notesStarts_ = false;
    bool switched_ = false;
    bool launching_ = false;
    bool scannersChecked_ = false;
    ScannerOrder scannerOrder_;
    mutable std::shared_ptr<ReplayCheck<>> replayCheck_;  // a launch ends it, as does a copy into another pipeline
};

}  // namespace eagle::detail
