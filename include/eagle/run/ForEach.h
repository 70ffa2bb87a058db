// Runs a body once for each sample.
#pragma once

#include <eagle/run/detail/ForEachLoop.h>
#include <eagle/run/detail/MakeJob.h>
#include <eagle/run/detail/Submit.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/ForEachKernel.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

template <class Body, class... Columns> void forEach(Binder binder, const Body& body, const Columns&... columns) {
    using Job = JobFor<Body, Columns...>;
    const Job job = makeJob(binder, body, columns...);
    Program program = programOf<false>(job);
    program.onRange = [job](const Samples& samples, cpu::detail::Range range) { forEachIn(job, samples, range); };
#if EAGLE_GPU_CODE
    program.kernel = reinterpret_cast<const void*>(&forEachKernel<Job>);
    program.headBytes = ForEachArguments<Job>::headBytes;
#endif
    submitOnce(binder, std::move(program));
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` with each sample's values of the columns, and stores what it wrote. On a GPU the work is queued; on a
/// CPU it has finished on return. No samples is a valid run.
///
/// Throws, before it changes anything, if the arrays differ in their number of samples (tables aside), if a column is
/// on another device, or if a written column overlaps another column or a table. If the body throws on a CPU, the first
/// exception reaches the caller, and only some samples have been updated.
///
/// nvcc 12.4 and 13.0 crash on any function with ten or more `auto` parameters, with an "internal error" in
/// `check_name_hiding_by_template_parameters`. Name the types of those after the ninth, as in
/// `template <class J> EAGLE_HD void operator()(auto& a, ..., auto& i, J& j) const`. The body stays generic.
template <class Body, class... Columns>
void forEach(const Target& target, const Body& body, const Columns&... columns) {
    detail::forEach(detail::Binder("forEach", target), body, columns...);
}

/// The same for the active samples of `only(scanner)`.
template <class Body, class... Columns>
void forEach(const Target& target, const detail::Only& only, const Body& body, const Columns&... columns) {
    detail::forEach(detail::Binder("forEach", target, only), body, columns...);
}

}  // namespace eagle::inline EAGLE_ABI
