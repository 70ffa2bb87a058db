// Inside a plugin's GPU code: its four kernels. Those that it has no use for are empty.
#pragma once

#include <eagle/plugin/detail/Declaration.h>
#include <eagle/records/detail/Ordering.h>
#include <eagle/run/detail/ForEachKernel.h>
#include <eagle/run/detail/GpuScheduler.h>

namespace eagle::plugin::detail {

template <class Program> using KernelArguments = core::KernelArguments<typename Program::Block>;

template <bool Used, class Program>
__device__ __forceinline__ void callOnce(const Program& program, const KernelArguments<Program>& call) {
    if constexpr (Used) core::forEachOnGrid(program.job(call.arguments, 0), call.run);
}

template <bool Used, class Program>
__device__ __forceinline__ void callUntilDone(const Program& program, const KernelArguments<Program>& call) {
    if constexpr (Used) core::runOnGrid(program.job(call.arguments, 0), call.run);
}

template <bool Used> __device__ __forceinline__ void order(const core::Ordering& ordering) {
    if constexpr (Used) core::orderOnGrid(ordering);
}

/// The builder passes on what the C++ compiler saw, since the manifest is made from that.
template <class Declared> struct Checked : Declared {
#ifdef EAGLE_CPU_SIGNATURE
    static_assert(Declared::signature() == EAGLE_CPU_SIGNATURE,
                  "the plugin's columns, or whether it runs until done, differ between the CPU and the GPU");
#endif
};

}  // namespace eagle::plugin::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EAGLE_ENTRY_POINTS(declare)                                                                                    \
    using EagleDeclared = ::eagle::plugin::detail::Checked<decltype(declare())>;                                       \
    using EagleArguments = ::eagle::plugin::detail::KernelArguments<EagleDeclared::Main>;                              \
    using EagleStartArguments = ::eagle::plugin::detail::KernelArguments<EagleDeclared::Start>;                        \
    extern "C" __global__ void eagle_once(const __grid_constant__ EagleArguments arguments) {                          \
        ::eagle::plugin::detail::callOnce<!EagleDeclared::untilDone>(declare().main, arguments);                       \
    }                                                                                                                  \
    extern "C" __global__ __maxnreg__(::eagle::detail::mostRegisters<EagleDeclared::Main::Job>) void eagle_until_done( \
        const __grid_constant__ EagleArguments arguments) {                                                            \
        ::eagle::plugin::detail::callUntilDone<EagleDeclared::untilDone>(declare().main, arguments);                   \
    }                                                                                                                  \
    extern "C" __global__ void eagle_start(const __grid_constant__ EagleStartArguments arguments) {                    \
        ::eagle::plugin::detail::callOnce<EagleDeclared::hasStart>(EagleDeclared::Start{}, arguments);                 \
    }                                                                                                                  \
    extern "C" __global__ void eagle_order(const __grid_constant__ ::eagle::detail::Ordering ordering) {               \
        ::eagle::plugin::detail::order<EagleDeclared::hasRecords>(ordering);                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
