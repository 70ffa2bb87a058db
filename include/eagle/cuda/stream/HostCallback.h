// A host function for a graph node or a stream.
#pragma once

#include <eagle/cuda/detail/HostCall.h>
#include <eagle/cuda/detail/StreamRef.h>

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

namespace eagle::cuda {

/// A host function for a graph node or a stream. It must not call CUDA. What it throws is rethrown once, by the next
/// `synchronize()` of its launcher or its stream; of several exceptions, only the first. Later work still runs.
///
/// Copies share the one closure, which may own GPU memory, and lives as long as any of them or any work that may still
/// call it. If work is in flight when the last owner goes, the closure is destroyed after its last call, by a
/// background thread or at the latest by the stream's next `synchronize()`. One that was captured from a stream, or
/// whose launcher lent its `cuda()` handle, may go a little later.
class HostCallback {
public:
    /// Takes any function of no arguments, a move-only one too. Throws if it is empty.
    template <std::invocable Function> HostCallback(Function function) {
        if constexpr (std::is_pointer_v<Function> || requires { function.target_type(); }) {
            if (!function) detail::fail("HostCallback", "the function is empty");
        }
        // Through a pointer, since std::function takes no move-only closure.
        function_ = detail::share([closure = std::make_shared<Function>(std::move(function))](cudaError_t status) {
            if (status == cudaSuccess) (*closure)();
        });
    }

    /// A copy shares the closure. There is no move, so no HostCallback is ever empty.
    HostCallback(const HostCallback&) = default;
    /// Makes it share the other's closure.
    HostCallback& operator=(const HostCallback&) = default;

    /// Runs the function after the stream's earlier work. On a stream that is being captured it becomes a host node.
    template <class = void> void enqueue(detail::StreamRef stream) const {
        detail::enqueue(function_, stream, "HostCallback::enqueue");
    }

private:
    friend class Graph;

    detail::HostFunction function_;
};

}  // namespace eagle::cuda
