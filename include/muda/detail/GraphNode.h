// One node of a ComputeGraph: its closure, and what the closure last recorded.
#pragma once

#include <eagle/cuda/StreamCapturer.h>
#include <muda/detail/Label.h>
#include <muda/detail/NodeScope.h>

#include <exception>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace muda::detail {

struct GraphNode {
    std::string name;
    std::function<void(cudaStream_t)> closure;
    eagle::cuda::CapturedGraph work;
    std::vector<Use> uses;

    std::string operation() const { return "ComputeGraph node \"" + name + '"'; }

    /// Runs the closure on the thread's default stream. Nothing is redirected: a launcher with no stream of its own,
    /// and a raw launch with none, are on that stream anyway.
    std::vector<Use> run(const ComputeGraphVarManager& manager, bool recorded) const {
        const std::string called = operation();
        NodeScope scope(called, manager, recorded);
        closure(cudaStreamPerThread);
        return std::move(scope.uses);
    }

    /// Changes nothing if it throws.
    void record(const ComputeGraphVarManager& manager) {
        StreamRef().isCapturing(operation()) ? record_on_new_thread(manager) : record_here(manager);
    }

private:
    void record_here(const ComputeGraphVarManager& manager) {
        // In kernel_name("x").launch(graph.viewer()) the label is the graph's, not that of its first kernel.
        Label waiting = std::exchange(next_label, {});
        Label launching = last_label;
        eagle::cuda::StreamCapturer capturer;
        capturer.begin();
        std::vector<Use> used = run(manager, true);
        try {
            work = capturer.end();
        } catch (const eagle::Error& error) {
            fail(operation(), error.what());
        }
        uses = std::move(used);
        next_label = std::move(waiting);
        last_label = std::move(launching);
    }

    // A node of another graph is taking this graph's viewer, and occupies this thread's default stream.
    void record_on_new_thread(const ComputeGraphVarManager& manager) {
        int device = 0;
        check(cudaGetDevice(&device), operation());
        std::exception_ptr error;
        std::thread([&] {
            try {
                check(cudaSetDevice(device), operation());
                record_here(manager);
            } catch (...) {
                error = std::current_exception();
            }
        }).join();
        if (error) std::rethrow_exception(error);
    }
};

}  // namespace muda::detail
