// The CPU variants, and a plugin that has no folder.
#pragma once

#include <eagle/plugin/Description.h>

#include <memory>

namespace eagle::plugin::detail {

struct Code;

struct CpuVariant {
    const char* name;
    const char* flag;  // for the compiler
    bool runsHere;
};

/// Those of this kind of processor, from "baseline" to the widest.
std::vector<CpuVariant> cpuVariants();

/// As `uname -m` has it.
std::string cpuArchitecture();

/// The variants that this machine can run, from "baseline" to the widest.
std::vector<std::string> runnableCpuVariants();

/// Loads code from memory, for `Plugin(load(...))`. Either kind may be empty. A CPU library must declare just what
/// `description` does. Errors, also those of later calls, start with `name`.
std::shared_ptr<const Code> load(std::string name, Description description, std::string_view cpuLibrary,
                                 std::string cpuVariant, std::vector<std::string> gpuImages);

}  // namespace eagle::plugin::detail
