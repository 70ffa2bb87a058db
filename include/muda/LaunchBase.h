// LaunchCore's calls as a chain: the base of every launcher.
#pragma once

#include <muda/LaunchCore.h>

#include <concepts>
#include <utility>

namespace muda {

template <class Derived> class LaunchBase : public LaunchCore {
public:
    using derived_type = Derived;

    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): launchers inherit the constructor, access included
    MUDA_GENERIC LaunchBase(cudaStream_t stream) MUDA_NOEXCEPT : LaunchCore(stream) {}

    Derived& push_range(std::string_view name) {
        LaunchCore::push_range(name);
        return self();
    }

    Derived& pop_range() {
        LaunchCore::pop_range();
        return self();
    }

    Derived& kernel_name(std::string_view name) {
        LaunchCore::kernel_name(name);
        return self();
    }

    Derived& file_line(std::string_view file, int line) {
        LaunchCore::file_line(file, line);
        return self();
    }

    Derived& record(cudaEvent_t event, unsigned flag = cudaEventRecordDefault) {
        LaunchCore::record(event, flag);
        return self();
    }

    Derived& record(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        LaunchCore::record(event, vars);
        return self();
    }

    template <std::derived_from<ComputeGraphVarBase>... Vars>
    Derived& record(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        LaunchCore::record(event, vars...);
        return self();
    }

    Derived& when(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) {
        LaunchCore::when(event, flag);
        return self();
    }

    Derived& wait(cudaEvent_t event, unsigned flag = cudaEventWaitDefault) { return when(event, flag); }

    Derived& wait(const ComputeGraphVar<cudaEvent_t>& event, const std::vector<ComputeGraphVarBase*>& vars) {
        LaunchCore::wait(event, vars);
        return self();
    }

    template <std::derived_from<ComputeGraphVarBase>... Vars>
    Derived& wait(const ComputeGraphVar<cudaEvent_t>& event, const Vars&... vars) {
        LaunchCore::wait(event, vars...);
        return self();
    }

    Derived& wait() {
        LaunchCore::wait();
        return self();
    }

    Derived& callback(std::function<void(cudaStream_t, cudaError)> function) {
        LaunchCore::callback(std::move(function));
        return self();
    }

    /// That launcher, on this stream.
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
