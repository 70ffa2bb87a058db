// Leaves a tally's totals on its device, for the calls that follow.
#pragma once

#include <eagle/random/Tally.h>
#include <eagle/random/detail/TallyTotals.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

template <class = void>
void submitTotals(const Target& target, const Tally& tally, const Buffer& out, KernelHandle kernel) {
    const TallyColumn& column = columnOf(tally);
    Binder binder("totals", target);
    if (out.length != tally.size()) {
        throw ColumnError("totals",
                          text("the tally has ", tally.size(), " bins, but the array has ", out.length, " values"));
    }
    binder.own("the Tally", column.buffer, true);
    binder.own("the array", out, true);
    const TallyTotals totals{column.layout, column.cells, static_cast<double*>(out.memory.get())};
    binder.operation.onCpu = [totals](cpu::detail::Team& team, const Samples&) {
        totals.cells.passOn();
        constexpr std::size_t chunk = 1024;
        team.forEachChunk({0, totals.layout.bins}, chunk,
                          [totals, refused = totals.hasRefused(0, 1)](cpu::detail::Range bins) {
                              for (std::size_t bin = bins.begin; bin < bins.end; ++bin)
                                  refused ? totals.spoil(bin) : totals(bin);
                          });
    };
    binder.requireGpuCode(static_cast<bool>(kernel));
#if EAGLE_CUDA
    binder.operation.onGpu = [totals, kernel](const GpuCall& call) {
        constexpr unsigned block = 128;
        Kernel("totals", kernel).launch({totals.layout.bins / block + 1, block}, &totals, call.stream);
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Writes the total of each bin, as `download` gives it. A pipeline records this like any other call. Nothing waits for
/// it, so where `download` would throw it writes NaN.
template <std::same_as<Tally> AnyTally>
void totals(const Target& target, const AnyTally& tally, const Array<double>& out) {
    detail::KernelHandle kernel;
#if EAGLE_GPU_CODE
    kernel = reinterpret_cast<const void*>(&detail::totalsKernel<detail::TallyTotals>);
#endif
    detail::submitTotals(target, tally, detail::Handles::buffer(out), kernel);
}

}  // namespace eagle::inline EAGLE_ABI
