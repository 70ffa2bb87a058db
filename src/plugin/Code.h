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
};

}  // namespace eagle::plugin::detail
