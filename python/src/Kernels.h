// Reductions and compaction of arrays whose type is known only at run time. Their GPU kernels are compiled on first
// use.
#pragma once

#include <eagle/filtering/detail/ScannerAccess.h>
#include <eagle/plugin/Plugin.h>

namespace eagle::python {

/// The handle of the kernel that this C++ expression names, for the target's GPU; empty for the CPU.
detail::KernelHandle kernelFor(const Device& device, const std::string& expression);

/// One value for each component. `op` is "sum", "argmin" and so on. `into` is null, or an earlier result of the same
/// reduction, which is renewed.
plugin::detail::Values reduce(const Target& target, const std::optional<detail::Only>& only, std::string_view op,
                              unsigned ddof, const plugin::detail::Values& column, const plugin::detail::Values* into);

inline void compact(const Target& target, const filtering::Scanner& scanner, const detail::Buffer& flags) {
    detail::ScannerAccess::run(scanner, target, detail::Handles::wrap<Array<std::uint8_t>>(flags),
                               kernelFor(target.device(), "compaction::compactKernel<void>"));
}

}  // namespace eagle::python
