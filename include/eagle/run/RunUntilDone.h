// Steps each sample until it says that it is done. Samples that have ended cost nothing.
#pragma once

#include <eagle/run/detail/CpuScheduler.h>
#include <eagle/run/detail/MakeJob.h>
#include <eagle/run/detail/Submit.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuScheduler.h>
#include <eagle/run/detail/KernelOrder.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

#if EAGLE_GPU_CODE
/// Clears a run's results. In a graph a kernel starts sooner than a fill, and CUDA can switch it off reliably.
template <class Word> __global__ void zeroKernel(const __grid_constant__ ZeroArguments arguments) {
    const stl::size_t thread = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const stl::size_t words = arguments.bytes / sizeof(Word);
    Word* const whole = static_cast<Word*>(arguments.start);
    awaitEarlierKernel();
    if (thread < words) whole[thread] = Word{};
    if (thread < arguments.bytes % sizeof(Word)) reinterpret_cast<unsigned char*>(whole + words)[thread] = 0;
}
#endif

template <class Job> Program untilDoneProgram(const Job& job) {
    static_assert(saysWhenDone<Job>, "runUntilDone's body returns whether its sample is done, or an eagle::Status");
    Program program = programOf<true>(job);
    program.entry.scratchBytes = cpuScratch<Job>;
    program.entry.run = runOnThread<Job>;
#if EAGLE_GPU_CODE
    program.kernel = reinterpret_cast<const void*>(&runKernel<Job>);
    program.headBytes = KernelArguments<Job>::headBytes;
    program.zeroKernel = reinterpret_cast<const void*>(&zeroKernel<uint4>);
#endif
    return program;
}

template <class Body, class... Columns>
Outcome runUntilDone(Binder binder, const Body& body, const RunOptions& options, const Columns&... columns) {
    return submitUntilDone(binder, untilDoneProgram(makeJob(binder, body, columns...)), options);
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` on each sample's values until it returns true or a Status other than Running, and stores what it wrote.
/// On a GPU the work is queued; on a CPU it has finished on return. A sample that reaches the default step limit is an
/// error, which a GPU raises at this thread's next wait. The run still goes to its end, and stores every sample. It
/// also throws as forEach does, and if `maxSteps` is out of range.
///
/// Every sample takes at least one step. Its values are loaded once and stored once, and a lane whose sample has ended
/// takes the next one.
///
/// A body with a member `static constexpr int unrolledSteps`, from 1 to 32, takes that many steps at a time on a GPU
/// while its end is further away. To see whether the end is near, the body is also tried on a copy of the sample. That
/// trial makes no deposits, and never goes past the end. A CPU ignores the member, and so does a call with a stack or a
/// writable row.
template <class Body, class... Columns>
Outcome runUntilDone(const Target& target, const Body& body, const RunOptions& options, const Columns&... columns) {
    return detail::runUntilDone(detail::Binder("runUntilDone", target), body, options, columns...);
}

/// The same for the active samples of `only(scanner)`.
template <class Body, class... Columns>
Outcome runUntilDone(const Target& target, const detail::Only& only, const Body& body, const RunOptions& options,
                     const Columns&... columns) {
    return detail::runUntilDone(detail::Binder("runUntilDone", target, only), body, options, columns...);
}

}  // namespace eagle::inline EAGLE_ABI
