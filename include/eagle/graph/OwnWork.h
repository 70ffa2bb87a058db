// The user's own host functions and GPU work, in order with the library's.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/graph/detail/Recording.h>
#include <eagle/run/detail/Task.h>
#if EAGLE_CUDA
#include <eagle/cuda/StreamCapturer.h>
#include <eagle/cuda/detail/Leaves.h>
#include <eagle/cuda/stream/HostCallback.h>
#endif

namespace eagle {
namespace detail {

#if EAGLE_CUDA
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
#endif

struct CountSamples {
    std::size_t* count;
    EAGLE_HD void operator()(const Samples& samples) const { *count = samples.count(); }
};

inline namespace EAGLE_ABI {

/// Binds a column of the user's own work. Its length is its own, and a Scalar may be written.
template <class Column> void declare(Binder& binder, const Column& column) {
    const auto& handle = handleOf(column);
    using Handle = std::remove_cvref_t<decltype(handle)>;
    if constexpr (isA<Handle, Array> || isA<Handle, Scalar> || isA<Handle, HostArray>) {
        binder.use(Handles::buffer(handle), std::is_same_v<Handle, Column>);
    } else {
        viewOf(binder, column);
    }
}

template <class... Columns> Binder bindOwnWork(const char* name, const Target& target, const Columns&... columns) {
    Binder binder(name, target);
    (detail::declare(binder, columns), ...);
    binder.operation.barrier = binder.operation.accesses.empty();
    return binder;
}

}  // namespace EAGLE_ABI
}  // namespace detail

inline namespace EAGLE_ABI {

/// Calls `function()` on the host when its turn comes. Host functions run one at a time, in the order of their calls.
/// On a GPU it must not call CUDA, and what it throws is rethrown by the next wait. It must not wait for the device
/// either. To record it inside a loop or a branch throws, on either back end.
///
/// The columns are not arguments: they declare what the function touches, keep it alive, and may differ in length. An
/// Array, a Scalar or a HostArray may be written, unless it is marked `in()`. Work with no columns waits for all before
/// it, and all after it waits.
template <class Function, class... Columns>
void onHost(const Target& target, Function function, const Columns&... columns) {
    static_assert(std::is_invocable_v<Function&>, "onHost's function takes no arguments; let it capture its columns");
    detail::Binder binder = detail::bindOwnWork("onHost", target, columns...);
    // Through a pointer, since std::function takes no move-only closure.
    const std::function<void()> call = [closure = std::make_shared<Function>(std::move(function))] { (*closure)(); };
    if (detail::Recording* const recording = detail::Recording::of(target)) {
        recording->add(detail::Node(binder.operation, call), detail::destinationOf(target).name);
        return;
    }
    binder.operation.onCpu = [call](cpu::detail::Team&, const detail::Samples&) { call(); };
#if EAGLE_CUDA
    binder.operation.onGpu = [call](const detail::GpuCall& on) { cuda::HostCallback(call).enqueue(on.stream); };
#endif
    binder.submit();
}

#if EAGLE_CUDA
/// Calls `enqueue(stream)` now, once. The kernels, copies and fills that it puts on that stream are run or recorded.
/// The columns declare what they touch, as for onHost. A logical size does not change your launches: see logicalSize.
///
/// Throws on a CPU. A recording also throws for any other kind of work, so give a library its workspace beforehand, as
/// with `cublasSetWorkspace`. Inside a loop or a branch, host memory that it copies must be pinned. Work with a fill of
/// several rows cannot be switched off.
template <class Enqueue, class... Columns>
void onStream(const Target& target, Enqueue enqueue, const Columns&... columns) {
    static_assert(std::is_invocable_v<Enqueue&, cudaStream_t>, "onStream's function takes a cudaStream_t");
    detail::Binder binder = detail::bindOwnWork("onStream", target, columns...);
    const char* name = binder.operation.name;
    if (!target.device().isCuda()) {
        detail::fail(name, target.device().description(), " has no stream; use onHost there");
    }
    const auto call = [closure = std::make_shared<Enqueue>(std::move(enqueue))](cudaStream_t on) { (*closure)(on); };
    if (detail::Recording* const recording = detail::Recording::of(target)) {
        recording->add(detail::Node(binder.operation, detail::captureOwnWork(binder, call)),
                       detail::destinationOf(target).name);
        return;
    }
    binder.operation.onGpu = [call, name](const detail::GpuCall& on) {
        cudaGetLastError();
        call(on.stream);
        cuda::detail::check(cudaGetLastError(), name);
    };
    binder.submit();
}
#endif

/// How many of the array's samples an operation at this point covers, for the user's own work to read.
template <class T> Scalar<std::size_t> logicalSize(const Target& target, const Array<T>& array) {
    detail::Binder binder("logicalSize", target);
    detail::Buffer lengthAlone = detail::Handles::buffer(array);
    lengthAlone.bytes = 0;
    binder.perSample(lengthAlone, false, 0);
    const auto count = binder.newScalar<std::size_t>();
    detail::submitTask(binder, detail::CountSamples{count.data()});
    return count;
}

}  // namespace EAGLE_ABI
}  // namespace eagle
