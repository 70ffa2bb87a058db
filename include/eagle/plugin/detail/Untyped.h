// A plugin as the command and the Python package use it, which learn its types only at run time.
#pragma once

#include <eagle/plugin/Plugin.h>

namespace eagle::plugin::detail {

struct Untyped {
    /// Loads code from memory. Either kind may be empty. A CPU library must declare just what `description` does.
    /// Errors, also those of later calls, start with `name`.
    static Plugin load(std::string name, Description description, std::string_view cpuLibrary, std::string cpuVariant,
                       std::vector<std::string> gpuImages);

    /// As Plugin::run, but a body that runs once takes a Progress too. When that is cancelled, a CPU leaves out the
    /// samples that it has not reached.
    static Outcome run(const Plugin& plugin, const Target& target, const Bindings& bindings, const RunOptions& options,
                       const Part& part = {});

    /// As Plugin::solve, with the state among the bindings.
    static AnySolution solve(const Plugin& plugin, const Target& target, const ode::Options& options,
                             const Bindings& bindings, const Part& part = {});
};

}  // namespace eagle::plugin::detail
