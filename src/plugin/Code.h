// What a Plugin and its queued and recorded calls share.
#pragma once

#include <optional>

#include "CpuLibrary.h"
#include "GpuLibrary.h"

namespace eagle::plugin::detail {

struct Code {
    std::string name;
    Description description;
    std::vector<std::string> labels;  // for each column, what a fault in it is called
    std::string cpuVariant;
    std::unique_ptr<CpuLibrary> cpu;  // or null
    GpuLibrary gpu;

    /// Code without a CPU library was never stored: this release has just compiled it.
    std::uint32_t abi() const { return cpu ? cpu->entry().abi : std::uint32_t{eagleAbiVersion}; }
};

}  // namespace eagle::plugin::detail
