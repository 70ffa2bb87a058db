// What a Plugin and its queued and recorded calls share.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/plugin/detail/GpuLibrary.h>
#include <eagle/run/detail/Program.h>

#include <array>

#include "CpuLibrary.h"
#include "Names.h"

namespace eagle::plugin::detail {

using eagle::detail::Binder;
using eagle::detail::Program;

struct Code {
    std::string name;
    Description description;
    std::vector<std::string> labels;  // for each column, what a fault in it is called
    std::string cpuVariant;
    std::unique_ptr<CpuLibrary> cpu;  // or null
    GpuLibrary gpu;
    mutable std::array<eagle::cpu::detail::Cost, 2> costs{};  // on a CPU, of the body and of the starting body
    mutable std::vector<std::atomic<double>> logRows =
        std::vector<std::atomic<double>>(description.logs);  // for LogKinds

    /// Code without a CPU library was never stored: this release has just compiled it.
    std::uint32_t abi() const { return cpu ? cpu->entry().abi : std::uint32_t{eagleAbiVersion}; }
};

/// The kernel that orders its records or logs, if it has any, and the device is a GPU that it has code for.
eagle::detail::KernelHandle orderKernelOf(const Code& code, const Device& device);

/// The body or the starting body, for the binder's device. The operation keeps the code loaded.
Program programOf(const std::shared_ptr<const Code>& code, Binder& binder, std::vector<std::uint64_t> slots,
                  bool starts = false);

}  // namespace eagle::plugin::detail
