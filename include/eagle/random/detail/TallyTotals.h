// Works out a bin's total where the tally lies, on either back end.
#pragma once

#include <aether/aether.h>
#include <eagle/random/detail/TallyCells.h>
#include <eagle/random/detail/WideSum.h>

namespace eagle::detail::inline EAGLE_ABI {

/// It reads the shared cells alone, so a CPU's threads must have passed on what they held.
struct TallyTotals {
    TallyLayout layout;
    TallyCells cells;
    double* totals;

    /// NaN where Tally::download would throw.
    EAGLE_HD void operator()(stl::uint64_t bin) const {
        const stl::uint64_t row = layout.rowStart(bin);
        const unsigned batches = layout.places / layout.tinyPlaces;
        const auto units = static_cast<double>(sum(row, layout.places, 1));
        double squares = 0;
        for (unsigned batch = 0; batch < batches; ++batch) {
            const double excess = static_cast<double>(sum(row + batch, layout.tinyPlaces, batches)) - units / batches;
            squares = aether::fma(excess, excess, squares);
        }
        const double standardError = batches > 1 ? aether::sqrt(squares * batches / (batches - 1)) : 0;
        double lost = 0;
        auto parts = static_cast<double>(sum(layout.roundingCell(bin), 1, 1));
        for (unsigned place = 0; place < layout.tinyPlaces; ++place) {
            lost += static_cast<double>(cells.low[layout.tinyCell(bin, place)]);
            parts += static_cast<double>(static_cast<stl::int64_t>(cells.high[layout.tinyCell(bin, place)]));
        }
        const bool coarse =
            TallyLayout::matters(lost, TallyLayout::mostLost, units, standardError) ||
            TallyLayout::matters(parts / TallyLayout::partsInUnit, TallyLayout::mostRounding, units, standardError);
        totals[bin] = units / layout.perUnit;
        if (coarse) spoil(bin);
    }

    /// Whether any of these places has counted a deposit that was refused.
    EAGLE_HD bool hasRefused(unsigned firstPlace, unsigned step) const {
        const stl::uint64_t end = layout.rowStart(layout.bins + TallyLayout::refusals);
        bool found = false;
        for (stl::uint64_t cell = layout.rowStart(layout.bins) + firstPlace; cell < end; cell += step) {
            found = found || cells.low[cell] != 0;
        }
        return found;
    }

    EAGLE_HD void spoil(stl::uint64_t bin) const { totals[bin] = aether::detail::maths::Strict<double>::notANumber; }

private:
    EAGLE_HD WideSum sum(stl::uint64_t first, unsigned count, unsigned step) const {
        WideSum all = 0;
        for (stl::uint64_t cell = first; count > 0; --count, cell += step)
            all += wideSum(cells.low[cell], cells.high[cell]);
        return all;
    }
};

#ifdef __CUDACC__
template <class Totals> __global__ void totalsKernel(const __grid_constant__ Totals totals) {
    const bool refused = __syncthreads_or(totals.hasRefused(threadIdx.x, blockDim.x)) != 0;
    const stl::uint64_t bin = stl::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (bin < totals.layout.bins) refused ? totals.spoil(bin) : totals(bin);
}
#endif

}  // namespace eagle::detail::inline EAGLE_ABI
