// Turns a tally's cells into totals and standard errors, and judges whether they can be trusted.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/random/TallyResult.h>
#include <eagle/random/detail/TallyCells.h>
#include <eagle/random/detail/TallyCensus.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace eagle::detail {

/// The standard error of a sum of batches, from each one's distance to its share of the total. Its share, and its
/// variance, go with its size.
///
/// The batches count as equal if at most one has samples, which gives a lone sample an error as large as its deposit.
/// They also do if the sizes cannot be right, as when a replay has decided against a recorded reset.
template <class = void>
double standardErrorOf(std::span<const WideSum> batches, std::span<const std::uint64_t> sizes, WideSum total) {
    if (batches.size() < 2) return std::numeric_limits<double>::quiet_NaN();
    std::uint64_t all = 0;
    std::size_t filled = 0;
    bool fits = true;
    for (std::size_t k = 0; k < batches.size(); ++k) {
        all += sizes[k];
        filled += sizes[k] > 0 ? 1 : 0;
        fits = fits && (sizes[k] > 0 || batches[k] == 0);
    }
    const bool equal = filled < 2 || !fits;
    if (equal) all = filled = batches.size();

    const WideSum mean = total / all;
    const auto rest = static_cast<double>(total - mean * all);
    double squares = 0;
    for (std::size_t k = 0; k < batches.size(); ++k) {
        const std::uint64_t size = equal ? 1 : sizes[k];
        if (size == 0) continue;
        const auto excess = static_cast<double>(batches[k] - mean * size);  // exact, however large the mean
        const double deviation = std::fma(excess, static_cast<double>(all), -rest * static_cast<double>(size));
        squares = std::fma(deviation, deviation / static_cast<double>(size), squares);
    }
    return std::sqrt(squares / (static_cast<double>(all) * static_cast<double>(filled - 1)));
}

/// `sizes` has the number of samples in each batch. Only their ratios matter, even to the last bit. `read(first,
/// count)` gives the values of cells, which are taken a part at a time so that a large tally needs no second copy.
template <class Read> TallyResult summarise(const TallyLayout& layout, std::vector<std::uint64_t> sizes, Read read) {
    const std::size_t batchCount = sizes.size();
    std::uint64_t common = 0;
    for (const std::uint64_t size : sizes) common = std::gcd(common, size);
    for (std::uint64_t& size : sizes) size /= std::max<std::uint64_t>(common, 1);

    const auto sum = [](std::span<const WideSum> cells) {
        return std::accumulate(cells.begin(), cells.end(), WideSum{0});
    };
    TallyResult result;
    result.total = result.standardError = result.roundingError = std::vector<double>(layout.bins);
    result.belowResolution.resize(layout.bins);
    std::vector<WideSum> batches(batchCount);
    const std::uint64_t together = (std::uint64_t{1} << 15) / layout.rowStart(1) + 1;
    for (std::uint64_t first = 0; first < layout.bins; first += together) {
        const std::uint64_t count = std::min(together, layout.bins - first);
        const std::vector<WideSum> rows = read(layout.rowStart(first), layout.rowStart(count));
        const std::vector<WideSum> roundings = read(layout.roundingCell(first), count);
        for (std::uint64_t k = 0, bin = first; k < count; ++k, ++bin) {
            const auto row = std::span(rows).subspan(layout.rowStart(k), layout.rowStart(1));
            std::fill(batches.begin(), batches.end(), 0);
            for (std::uint32_t place = 0; place < layout.places; ++place) batches[place % batchCount] += row[place];
            const WideSum total = sum(batches);
            const WideSum tiny = sum(row.subspan(layout.places));  // a GPU keeps its rounding above these counts
            result.total[bin] = static_cast<double>(total) / layout.perUnit;
            result.standardError[bin] = standardErrorOf(batches, sizes, total) / layout.perUnit;
            result.belowResolution[bin] = static_cast<std::uint64_t>(tiny);
            const auto parts = static_cast<double>(roundings[k] + (tiny >> 64));
            result.roundingError[bin] = parts / TallyLayout::partsInUnit / layout.perUnit;
        }
    }
    const auto refused = [&](TallyLayout::Refusal kind) {
        return static_cast<std::uint64_t>(sum(read(layout.rowStart(layout.bins + kind), layout.places)));
    };
    result.outOfRange = refused(TallyLayout::outOfRange);
    result.nonFinite = refused(TallyLayout::nonFinite);
    result.overflowed = refused(TallyLayout::overflowed);
    return result;
}

/// Says if a deposit was refused, or if the resolution is too coarse for a bin; empty if neither. Where deposits are
/// continuous, a few are always below it.
template <class = void>
std::string faultsOf(const TallyResult& result, double resolution, std::span<const std::size_t> shape = {}) {
    std::string faults;
    const auto report = [&](std::uint64_t count, const auto&... what) {
        if (count > 0)
            faults +=
                text(faults.empty() ? "" : ". ", count, count == 1 ? " deposit was " : " deposits were ", what...);
    };
    std::string bins;
    for (const std::size_t length : shape) bins += text(bins.empty() ? "" : " by ", length);
    report(result.outOfRange, "out of range for the ", shape.empty() ? text(result.total.size()) : bins,
           " bins, or did not fit their axes; one that only some samples make takes a mask: add(bin, value, mask)");
    report(result.nonFinite, "NaN or infinite");
    report(result.overflowed, "too large: a resolution of ", resolution, " allows less than ",
           resolution * TallyLayout::mostUnits);
    for (std::size_t bin = 0; bin < result.total.size(); ++bin) {
        const double total = result.total[bin];
        const auto matters = [&](double error, double part) {
            return TallyLayout::matters(error, part, total, result.standardError[bin]);
        };
        if (matters(static_cast<double>(result.belowResolution[bin]) * resolution, TallyLayout::mostLost)) {
            report(result.belowResolution[bin], "below the resolution of ", resolution, " in bin ", bin,
                   ", which could matter to its total of ", total);
        } else if (matters(result.roundingError[bin], TallyLayout::mostRounding)) {
            faults +=
                text(faults.empty() ? "" : ". ", "rounding to the resolution of ", resolution,
                     " has moved the total of bin ", bin, " from ", total - result.roundingError[bin], " to ", total);
        } else {
            continue;
        }
        return faults + "; give the tally a finer resolution";
    }
    return faults;
}

}  // namespace eagle::detail
