// Captures the user's own GPU work, for a pipeline to record.
#pragma once

#include <eagle/cuda/StreamCapturer.h>
#include <eagle/cuda/detail/Leaves.h>
#include <eagle/data/detail/Binder.h>

namespace eagle::detail {

/// The graph of what `enqueue` puts on a stream. It owns that stream and `enqueue`, which a library may still refer to.
template <class = void>
std::shared_ptr<CUgraph_st> captureOwnWork(const Binder& binder, std::function<void(cudaStream_t)> enqueue) {
    struct Capture {
        std::function<void(cudaStream_t)> enqueue;
        cuda::Stream stream;
        cuda::CapturedGraph graph;
    };
    const char* name = binder.operation.name;
    const int gpu = backendOf(binder.device()).gpu();
    const GpuScope scope(gpu);
    const std::shared_ptr<Capture> capture(new Capture, [gpu](const Capture* unused) {
        const GpuScope closing(gpu);
        delete unused;
    });
    capture->enqueue = std::move(enqueue);
    cuda::StreamCapturer capturer(capture->stream);
    capturer.begin();
    capture->enqueue(capture->stream.cuda());
    try {
        capture->graph = capturer.end();
    } catch (const Error& error) {
        fail(name, error.what());
    }

    const auto leaves = cuda::detail::leavesOf(cuda::detail::nodesOf(capture->graph.cuda()));
    for (const cuda::detail::Leaf& leaf : leaves) {
        if (leaf.isKernelCopyOrFill()) continue;
        fail(name, "only kernels, copies and fills can be recorded, but the work holds: ", leaf.kind(),
             ". Give a library its workspace beforehand, and record a host function with onHost");
    }
    if (leaves.empty() && std::ranges::count(binder.operation.accesses, 0U, &Access::bytes) == 0) {
        fail(name, "the function queued nothing on the stream that it was given; work on another has run, unrecorded");
    }
    return {capture, capture->graph.cuda()};
}

}  // namespace eagle::detail
