// Sizes and owns a tally's memory.
#pragma once

#include <eagle/data/Axis.h>
#include <eagle/data/detail/Binder.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/random/TallyOptions.h>
#include <eagle/random/detail/TallySummary.h>
#include <sys/mman.h>

#include <bit>

namespace eagle::detail {

/// One buffer of 16-byte elements holds the cells' low words, their high words, and the threads' caches.
struct TallyColumn {
    TallyColumn(const Device& device, std::size_t bins, const TallyOptions& settings)
        : options(settings),
          shape{bins},
          layout(layoutFor(device, bins, options)),
          cells{nullptr, nullptr, nullptr, heldEach(mostThreadsOn(device)), mostThreadsOn(device)},
          buffer(Buffer::allocate("Tally", device,
                                  shared() + std::size_t{cells.holders} * (cells.heldEach + TallyCells::waiting),
                                  sizeof(HeldSum), true)) {
        cells.low = static_cast<unsigned long long*>(buffer.memory.get());
        cells.high = cells.low + shared();
        census->survivesCheckpoints = RunningChunk::current != nullptr;
        cells.held = static_cast<HeldSum*>(buffer.memory.get()) + shared();
        if (!device.isCuda() && isLarge()) askForHugePages();
    }

    TallyColumn(const Device& device, const std::vector<Axis>& given, const TallyOptions& settings)
        : TallyColumn(device, given, tableOf("Tally", given), settings) {}

    /// For a call that deposits here. Returns the table of the axes, or null.
    const double* bind(Binder& binder) const {
        if (RunningChunk::current != nullptr && RunningChunk::current->isCheckpointed && !census->survivesCheckpoints) {
            fail(binder.operation.name,
                 "the checkpoint does not keep this Tally, so a later try would miss the stored "
                 "chunks' deposits. Make it with ensemble.tally(bins)");
        }
        binder.use(buffer, true);
        if (!axes) return nullptr;
        binder.own("a Tally's axes", Handles::buffer(*axes), false);
        return axes->data();
    }

    /// Counts the samples of such a call, each time it runs. Returns the index of its first.
    std::uint64_t enrol(Binder& binder) const {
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

    /// Waits for the device.
    template <class = void> TallyResult result(const char* operation) const {
        buffer.announceRead(operation);
        cells.passOn();
        return summarise(layout, census->counts(options.batches), [&](std::uint64_t first, std::uint64_t count) {
            std::vector<std::uint64_t> words(2 * count);
            backendOf(buffer.device).download(operation, words.data(), cells.low + first, count * sizeof(words[0]));
            backendOf(buffer.device).download(operation, &words[count], cells.high + first, count * sizeof(words[0]));
            std::vector<WideSum> sums(count);
            for (std::size_t k = 0; k < count; ++k) sums[k] = wideSum(words[k], words[count + k]);
            return sums;
        });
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

    TallyOptions options;
    std::vector<std::size_t> shape;
    std::optional<Array<double>> axes;
    TallyLayout layout;
    TallyCells cells;
    Buffer buffer;
    std::shared_ptr<TallyCensus> census = std::make_shared<TallyCensus>();

private:
    static constexpr int mostBatches = 1 << 20;
    static constexpr std::uint64_t mostHeld = 1 << 17;  // 2 MiB, about a core's second-level cache

    // A GPU's row has up to this many places, while all rows together stay within that many.
    static constexpr std::size_t mostPlaces = 4096;
    static constexpr std::size_t mostSpread = 1 << 18;

    /// To make the table has checked the axes.
    TallyColumn(const Device& device, const std::vector<Axis>& given, const std::vector<double>& table,
                const TallyOptions& settings)
        : TallyColumn(device, binsOf(given), settings) {
        axes.emplace(device, table);
        shape.clear();
        for (const Axis& axis : given) shape.push_back(axis.cells);
    }

    /// Rounded up so that each thread's cache has its cache lines to itself.
    std::uint64_t shared() const { return (layout.cells() + 7) / 8 * 8; }

    bool isLarge() const { return shared() > 4 * mostHeld; }

    /// Most deposits in a large tally would miss any cache, so its caches are small: they take the busiest bins alone,
    /// and together a twentieth of its memory at most.
    unsigned heldEach(unsigned threads) const {
        if (!isLarge()) return static_cast<unsigned>(std::bit_ceil(std::min(shared(), mostHeld)));
        return static_cast<unsigned>(
            std::bit_floor(std::clamp<std::uint64_t>(shared() / 20 / std::max(threads, 1U), 1, 1024)));
    }

    /// With small pages, each scattered deposit would also miss the processor's table of them.
    void askForHugePages() const {
        constexpr std::size_t page = std::size_t{1} << 21;
        void* start = cells.low;
        std::size_t bytes = shared() * sizeof(*cells.low);
        if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_HUGEPAGE);
    }

    static std::size_t binsOf(const std::vector<Axis>& given) {
        std::size_t bins = 1;
        for (const Axis& axis : given) bins *= axis.cells;
        return bins;
    }

    std::vector<WideSum> sumsIn(const std::uint64_t* words, const HeldSum* caches) const {
        std::vector<WideSum> sums(shared());
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = wideSum(words[k], words[sums.size() + k]);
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
