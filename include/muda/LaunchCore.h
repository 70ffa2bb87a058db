// A stream, and the calls that order work on it.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/HostCall.h>
#include <eagle/cuda/detail/Wait.h>
#include <muda/ComputeGraphVar.h>
#include <muda/Config.h>
#include <muda/detail/Label.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace muda {

/// A borrowed stream, and the calls that order work on it. A null stream is the calling thread's own default stream. A
/// call throws eagle::Error if CUDA fails.
class LaunchCore {
public:
    /// Works on this stream.
    MUDA_GENERIC LaunchCore(cudaStream_t stream) MUDA_NOEXCEPT : m_stream(stream) {}

    /// Changes the stream.
    MUDA_GENERIC void init_stream(cudaStream_t stream) MUDA_NOEXCEPT { m_stream = stream; }

    /// Blocks the host until the event is reached.
    static void wait_event(cudaEvent_t event) {
        const detail::RelaxedCapture relaxed;
        detail::check(cudaEventSynchronize(event), detail::after_last_launch("wait_event"));
    }

    /// Blocks the host until the stream is empty, and rethrows what a callback on it threw.
    static void wait_stream(cudaStream_t stream) {
        detail::drain(stream, detail::after_last_launch("wait_stream"));
        detail::rethrowFailureOf(stream);
    }

    /// Blocks the host until the whole GPU is idle, and rethrows what any callback threw. It fails while any thread is
    /// capturing, and spoils that capture.
    static void wait_device() {
        detail::check(cudaDeviceSynchronize(), detail::after_last_launch("wait_device"));
        detail::releaseRetired();
        detail::Failures::pending().rethrow([](const detail::Mailbox&) { return true; });
    }

    /// Names this thread's next launch, in its errors and in a fault that the next wait finds.
    static void kernel_name(std::string_view name) { detail::next_label.name = name; }
    /// Gives this thread's next launch a place in the source, for the same errors.
    static void file_line(std::string_view file, int line) { detail::next_label.place = detail::text(file, ':', line); }

    /// Opens an NVTX range on this thread.
    void push_range(std::string_view name) { nvtxRangePushA(std::string(name).c_str()); }
    /// Closes the latest NVTX range.
    void pop_range() { nvtxRangePop(); }

    /// Records the event on the stream. In a graph node, this and `when` only fork and join streams: an event that is
    /// seen outside the node must be a variable.
    void record(cudaEvent_t event, unsigned flag = cudaEventRecordDefault) {
        detail::check(cudaEventRecordWithFlags(event, resolved(), flag), "record");
    }

    /// Makes the stream wait for the event. The host goes on.
    void when(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) {
        detail::check(cudaStreamWaitEvent(resolved(), event, flag), "waiting for an event");
    }

    /// The same as `when`.
    void wait(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) { when(event, flag); }

    /// Blocks the host until the stream is empty, and rethrows what a callback on it threw.
    void wait() { wait_stream(m_stream); }

    /// Calls the function in stream order, with this stream and its status. The function must not call CUDA. Throws if
    /// it is empty.
    void callback(std::function<void(cudaStream_t, cudaError)> function) {
        if (!function) detail::fail("callback", "the function is empty");
        auto call = [function = std::move(function), on = m_stream](cudaError_t status) { function(on, status); };
        detail::enqueue(detail::share(std::move(call)), detail::target(m_stream, "callback"), "callback");
    }

    /// In a graph node: records the event in each launch, after all earlier uses of the variables.
    void record(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        record_after(event, {vars.begin(), vars.end()});
    }

    /// The same, with the variables as arguments.
    template <std::derived_from<ComputeGraphVarBase>... Vars>
    void record(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        record_after(event, {&vars...});
    }

    /// In a graph node: all later uses of the variables wait for the event, in each launch.
    void wait(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        wait_before(event, {vars.begin(), vars.end()});
    }

    /// The same, with the variables as arguments.
    template <std::derived_from<ComputeGraphVarBase>... Vars>
    void wait(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        wait_before(event, {&vars...});
    }

protected:
    /// A short name for a shared pointer.
    template <class T> using S = std::shared_ptr<T>;

    /// The stream to launch on.
    MUDA_GENERIC cudaStream_t stream() const MUDA_NOEXCEPT { return m_stream; }

    /// A launcher calls this after each launch of its own, so that the label does not pass to a later one.
    void pop_kernel_label() { detail::use_label(); }

    /// The borrowed stream.
    cudaStream_t m_stream;

private:
    using VarList = std::vector<const ComputeGraphVarBase*>;

    cudaStream_t resolved() const { return detail::StreamRef(m_stream).get(); }

    // An event node belongs to the graph being recorded, even if this launcher's stream does not.
    LaunchCore within_node(std::string_view operation) const {
        return detail::StreamRef(m_stream).isCapturing(operation) ? m_stream : nullptr;
    }

    void record_after(const ComputeGraphVar<cudaEvent_t>& event, const VarList& vars) {
        if (order_against(event, vars, "record")) {
            within_node("record").record(event.value(), cudaEventRecordExternal);
        } else {
            record(event.value());
        }
    }

    void wait_before(const ComputeGraphVar<cudaEvent_t>& event, const VarList& vars) {
        if (order_against(event, vars, "wait")) {
            within_node("wait").when(event.value(), cudaEventWaitExternal);
        } else {
            when(event.value());
            // In a serial launch, the later nodes follow the default stream.
            if (detail::NodeScope::current != nullptr) LaunchCore(nullptr).when(event.value());
        }
    }

    // Each counts as written, which orders the node against readers as well. Returns whether a graph is being recorded.
    static bool order_against(const ComputeGraphVarBase& event, const VarList& vars, std::string_view operation) {
        if (detail::NodeScope::current == nullptr) return false;  // the stream's own order does the job
        event.declare(true);
        for (const ComputeGraphVarBase* var : vars) {
            if (var == nullptr) detail::fail(operation, "one of the variables is a null pointer");
            var->declare(true);
        }
        return detail::NodeScope::current->is_recorded;
    }
};

}  // namespace muda
