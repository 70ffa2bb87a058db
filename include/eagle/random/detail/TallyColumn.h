// Sizes and owns a tally's memory.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/random/TallyOptions.h>
#include <eagle/random/detail/TallySummary.h>

#include <bit>

namespace eagle::detail {

/// One buffer of 16-byte elements holds the cells' low words, their high words, and the threads' caches.
struct TallyColumn {
    TallyColumn(const Device& device, std::size_t bins, const TallyOptions& options)
        : layout(layoutFor(device, bins, options)),
          cells{nullptr, nullptr, nullptr, static_cast<unsigned>(std::bit_ceil(std::min(shared(), mostHeld))),
                mostThreadsOn(device)},
          buffer(Buffer::allocate("Tally", device,
                                  shared() + std::size_t{cells.holders} * (cells.heldEach + TallyCells::waiting),
                                  sizeof(HeldSum), true)) {
        cells.low = static_cast<unsigned long long*>(buffer.memory.get());
        cells.high = cells.low + shared();
        census->survivesCheckpoints = RunningChunk::current != nullptr;
        cells.held = static_cast<HeldSum*>(buffer.memory.get()) + shared();
    }

    /// Counts the samples of a call that deposits here, each time it runs. Returns the index of its first.
    std::uint64_t enrol(Binder& binder) const {
        if (RunningChunk::current != nullptr && RunningChunk::current->isCheckpointed && !census->survivesCheckpoints) {
            fail(binder.operation.name,
                 "the checkpoint does not keep this Tally, so a later try would miss the stored "
                 "chunks' deposits. Make it with ensemble.tally(bins)");
        }
        if (binder.operation.coversRows) {
            fail(binder.operation.name,
                 "a Tally's errors are those of whole samples, and this call runs for each row of records. "
                 "Deposit in the call that adds the rows");
        }
        const std::uint64_t first = binder.bindFirstIndex();
        const bool only = binder.operation.samples.indices != nullptr;
        binder.operation.onStart.emplace_back([counts = census, first, only](std::size_t length, std::uint64_t times) {
            counts->add(first, length, times, only);
        });
        return first;
    }

    /// Waits for the device, and gives each cell's whole value.
    template <class = void> std::vector<WideSum> download(const char* operation) const {
        std::vector<std::uint64_t> words(2 * shared());
        backendOf(buffer.device).download(operation, words.data(), cells.low, words.size() * sizeof(words[0]));
        return sumsIn(words.data(), cells.held);
    }

    /// The same from a copy of the buffer.
    std::vector<WideSum> sumsIn(const void* copy) const {
        return sumsIn(static_cast<const std::uint64_t*>(copy), static_cast<const HeldSum*>(copy) + shared());
    }

    /// Gives an empty tally's cells these values.
    void upload(const char* operation, std::span<const WideSum> sums) const {
        std::vector<std::uint64_t> words(2 * shared());
        for (std::size_t k = 0; k < sums.size(); ++k) {
            words[k] = static_cast<std::uint64_t>(sums[k]);
            words[shared() + k] = static_cast<std::uint64_t>(sums[k] >> 64);
        }
        backendOf(buffer.device).upload(operation, cells.low, words.data(), words.size() * sizeof(words[0]));
    }

    TallyLayout layout;
    TallyCells cells;
    Buffer buffer;
    std::shared_ptr<TallyCensus> census = std::make_shared<TallyCensus>();

private:
    static constexpr int mostBatches = 1 << 20;
    static constexpr std::uint64_t mostHeld = 1 << 16;  // 1 MiB, about a core's second-level cache

    // A GPU's row has up to this many places, while all rows together stay within that many.
    static constexpr std::size_t mostPlaces = 4096;
    static constexpr std::size_t mostSpread = 1 << 18;

    /// Rounded up so that each thread's cache has its cache lines to itself.
    std::uint64_t shared() const { return (layout.cells() + 7) / 8 * 8; }

    std::vector<WideSum> sumsIn(const std::uint64_t* words, const HeldSum* caches) const {
        std::vector<WideSum> sums(shared());
        for (std::size_t k = 0; k < sums.size(); ++k) {
            sums[k] = (WideSum{static_cast<std::int64_t>(words[sums.size() + k])} << 64) + words[k];
        }
        for (const HeldSum& held : std::span(caches, buffer.length - shared())) sums[held.cell] += held.sum;
        for (std::uint64_t bin = 0; bin < layout.bins; ++bin) {  // a GPU keeps its rounding above these counts
            for (unsigned place = 0; place < layout.tinyPlaces; ++place) {
                WideSum& count = sums[layout.tinyCell(bin, place)];
                sums[layout.roundingCell(bin)] += count >> 64;
                count = static_cast<std::uint64_t>(count);
            }
        }
        return sums;
    }

    static TallyLayout layoutFor(const Device& device, std::size_t bins, const TallyOptions& options) {
        const auto [resolution, batches] = options;
        if (std::isnan(resolution) || resolution < 1e-280 || resolution > 1e280) {
            fail("Tally", "resolution is ", resolution, "; it must be from 1e-280 to 1e+280");
        }
        if (batches < 1 || batches > mostBatches) {
            fail("Tally", "batches is ", batches, "; it must be from 1 to ", mostBatches);
        }
        if (bins > backendOf(device).capacity() / sizeof(HeldSum) / (batches + 1)) {
            fail("Tally", bins, " bins in ", batches, " batches do not fit in the memory of ", device.description());
        }
        const std::size_t room = device.isCuda() ? std::min(mostPlaces, mostSpread / (bins + 1)) : 0;
        const auto copies = static_cast<std::uint32_t>(std::bit_floor(std::max<std::size_t>(room / batches, 1)));
        return {bins, batches * copies, copies, reciprocal(resolution)};
    }

    /// 1 / 1e-9 falls just short of 1e9 in double, and would make a count of 6 read as 6.000000000000001.
    static double reciprocal(double resolution) {
        const double plain = 1 / resolution;
        return std::abs(std::round(plain) / plain - 1) < 1e-15 ? std::round(plain) : plain;
    }
};

}  // namespace eagle::detail
