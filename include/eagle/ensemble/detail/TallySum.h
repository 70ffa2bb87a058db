// Adds up one tally's deposits from several chunks or ranks. They are integers, so the order does not matter.
#pragma once

#include <eagle/ensemble/detail/DeviceChunk.h>
#include <eagle/random/Tally.h>

namespace eagle::detail {

/// Deposits travel as a list of the cells that are not zero, which is the same on any device.
class TallySum {
public:
    /// It takes a number of bins, or axes.
    TallySum(const Device& device, const auto& bins, const TallyOptions& options)
        : tally(device, bins, options), batches_(options.batches) {
        columnOf(tally).census->survivesCheckpoints = true;
    }

    Tally tally;

    /// The most bytes that a list can have.
    std::size_t mostBytes() const { return (inRows() + layout().bins) * sizeof(Entry); }

    /// What the tally holds. It waits for the device.
    Block list() const { return listOf(columnOf(tally).download(operation)); }

    /// Moves what the tally holds into a last block of a chunk's result.
    void moveInto(DeviceChunk& chunk) const {
        chunk.append(columnOf(tally).buffer,
                     [this](const Block& copy) { return listOf(columnOf(tally).sumsIn(copy.data())); });
        tally.reset(tally.device());
    }

    /// The tally does not change until `settle`, so chunks may be running.
    void add(const Block& list) {
        if (list.size > 0) added_.resize(layout().cells());
        for (const auto [cell, low, high] : list.as<const Entry>())
            added_.at(placeOf(cell)) += (WideSum{high} << 64) + low;
    }

    /// Makes the tally that of a whole ensemble of so many samples.
    void settle(std::uint64_t samples) {
        if (!added_.empty()) {
            add(list());
            tally.reset(tally.device());
            columnOf(tally).upload(operation, std::exchange(added_, {}));
        }
        columnOf(tally).census->clear();
        columnOf(tally).census->add(0, samples);
    }

    void reset() {
        added_.clear();
        tally.reset(tally.device());
    }

private:
    static constexpr const char* operation = "adding up a tally";

    /// Each row has a cell for each batch, and then one for the deposits below the resolution. After the rows
    /// comes a cell for each bin's rounding.
    struct Entry {
        std::uint64_t cell;
        std::uint64_t low;
        std::int64_t high;
    };

    const TallyLayout& layout() const { return columnOf(tally).layout; }

    std::uint64_t inRows() const { return (layout().bins + TallyLayout::refusals) * (batches_ + 1); }

    /// Where a list's cell lies among the tally's own.
    std::uint64_t placeOf(std::uint64_t cell) const {
        if (cell >= inRows()) return layout().roundingCell(cell - inRows());
        const std::uint64_t batch = cell % (batches_ + 1);
        return layout().rowStart(cell / (batches_ + 1)) + (batch < batches_ ? batch : layout().places);
    }

    Block listOf(const std::vector<WideSum>& cells) const {
        const TallyLayout& own = layout();
        std::vector<Entry> entries;
        const auto enter = [&](std::uint64_t cell, WideSum sum) {
            if (sum != 0)
                entries.push_back({cell, static_cast<std::uint64_t>(sum), static_cast<std::int64_t>(sum >> 64)});
        };
        std::vector<WideSum> sums(batches_ + 1);
        for (std::uint64_t row = 0; row < own.bins + TallyLayout::refusals; ++row) {
            const WideSum* cell = &cells[own.rowStart(row)];
            for (std::uint64_t k = 0; k < own.places; ++k) sums[k < batches_ ? k : k % batches_] += *cell++;
            for (std::uint64_t k = 0; k < own.tinyPlaces; ++k) sums[batches_] += *cell++;
            for (std::uint64_t k = 0; k <= batches_; ++k) enter(row * (batches_ + 1) + k, std::exchange(sums[k], 0));
        }
        for (std::uint64_t bin = 0; bin < own.bins; ++bin) enter(inRows() + bin, cells[own.roundingCell(bin)]);
        return Block::of(entries);
    }

    std::uint64_t batches_;
    std::vector<WideSum> added_;  // as the tally's own cells lie
};

inline Blocks listsOf(const std::vector<TallySum>& tallies) {
    Blocks lists;
    for (const TallySum& each : tallies) lists.push_back(each.list());
    return lists;
}

/// The lists are the last of the blocks.
inline void addLists(std::vector<TallySum>& tallies, const Blocks& blocks) {
    for (std::size_t k = 0; k < tallies.size(); ++k) tallies[k].add(blocks[blocks.size() - tallies.size() + k]);
}

}  // namespace eagle::detail
