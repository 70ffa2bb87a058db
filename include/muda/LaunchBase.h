// LaunchCore's calls as a chain: the base of every launcher.
#pragma once

#include <muda/LaunchCore.h>

#include <concepts>
#include <utility>

namespace muda {

/// LaunchCore's calls as a chain: each returns the launcher.
///
/// Your own launcher derives from `LaunchBase<Yours>`. Its constructor from a stream is `MUDA_GENERIC` and
/// `MUDA_NOEXCEPT`, and it calls `pop_kernel_label()` after each launch.
template <class Derived> class LaunchBase : public LaunchCore {
public:
    /// The launcher that the calls return.
    using derived_type = Derived;

    /// Works on this stream.
    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): launchers inherit the constructor, access included
    MUDA_GENERIC LaunchBase(cudaStream_t stream) MUDA_NOEXCEPT : LaunchCore(stream) {}

    /// Opens an NVTX range on this thread.
    Derived& push_range(std::string_view name) {
        LaunchCore::push_range(name);
        return self();
    }

    /// Closes the latest NVTX range.
    Derived& pop_range() {
        LaunchCore::pop_range();
        return self();
    }

    /// Names this thread's next launch, in its errors and in a fault that the next wait finds.
    Derived& kernel_name(std::string_view name) {
        LaunchCore::kernel_name(name);
        return self();
    }

    /// Gives this thread's next launch a place in the source, for the same errors.
    Derived& file_line(std::string_view file, int line) {
        LaunchCore::file_line(file, line);
        return self();
    }

    /// Records the event on the stream.
    Derived& record(cudaEvent_t event, unsigned flag = cudaEventRecordDefault) {
        LaunchCore::record(event, flag);
        return self();
    }

    /// In a graph node: records the event in each launch, after all earlier uses of the variables.
    Derived& record(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        LaunchCore::record(event, vars);
        return self();
    }

    /// The same, with the variables as arguments.
    template <std::derived_from<ComputeGraphVarBase>... Vars>
    Derived& record(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        LaunchCore::record(event, vars...);
        return self();
    }

    /// Makes the stream wait for the event. The host goes on.
    Derived& when(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) {
        LaunchCore::when(event, flag);
        return self();
    }

    /// The same as `when`.
    Derived& wait(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) { return when(event, flag); }

    /// In a graph node: all later uses of the variables wait for the event, in each launch.
    Derived& wait(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        LaunchCore::wait(event, vars);
        return self();
    }

    /// The same, with the variables as arguments.
    template <std::derived_from<ComputeGraphVarBase>... Vars>
    Derived& wait(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        LaunchCore::wait(event, vars...);
        return self();
    }

    /// Blocks the host until the stream is empty, and rethrows what a callback on it threw.
    Derived& wait() {
        LaunchCore::wait();
        return self();
    }

    /// Calls `function(stream, status)` in stream order. It must not call CUDA. Throws if it is empty.
    Derived& callback(std::function<void(cudaStream_t, cudaError)> function) {
        LaunchCore::callback(std::move(function));
        return self();
    }

    /// Returns that launcher by value, on this stream.
    template <std::derived_from<LaunchCore> Next> Next next(Next launcher) {
        launcher.init_stream(m_stream);
        return launcher;
    }

    /// A launcher made from the arguments, on this stream.
    template <std::derived_from<LaunchCore> Next, class... Arguments> Next next(Arguments&&... arguments) {
        Next launcher = make<Next>(std::forward<Arguments>(arguments)...);
        launcher.init_stream(m_stream);
        return launcher;
    }

protected:
    /// A launcher calls this after each launch of its own, so that the label does not pass to a later one.
    Derived& pop_kernel_label() {
        LaunchCore::pop_kernel_label();
        return self();
    }

private:
    Derived& self() { return static_cast<Derived&>(*this); }

    // A launcher that only inherits the constructor from a stream has no default one.
    template <class Next, class... Arguments> Next make(Arguments&&... arguments) {
        if constexpr (sizeof...(Arguments) == 0 && !std::default_initializable<Next>) {
            return Next(m_stream);
        } else {
            return Next(std::forward<Arguments>(arguments)...);
        }
    }
};

}  // namespace muda
