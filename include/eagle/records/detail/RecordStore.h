// The memory of a set of records, whatever their type, and the work that a call does on it.
#pragma once

#include <eagle/records/detail/LaneMemory.h>
#include <eagle/records/detail/Ordering.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

#include <mutex>
#include <numeric>

namespace eagle::detail {

/// A row as it is staged, and the fields that it is split into. Each field becomes an array.
struct RowFormat {
    struct Field {
        std::size_t offset;
        std::size_t bytes;  // of one component
        std::size_t components;
        std::size_t step;  // from one component of the row to the next
    };

    std::size_t bytes;
    std::vector<Field> fields;

    /// A row that is one number or Vec.
    static RowFormat plain(std::size_t bytes, std::size_t components) {
        return {bytes * components, {{0, bytes, components, bytes}}};
    }

    /// What a store takes for each row of its capacity, at most.
    std::size_t storedBytes() const { return 2 * bytes + sizeof(RecordTag); }
};

class RecordStore : Pinned {
public:
    static constexpr std::uint64_t mostRows = RecordTag::nobody - 1;

    /// Errors start with `operation`.
    [[gnu::noinline]] RecordStore(const char* operation, const Device& device, std::size_t size, std::size_t rows,
                                  const RowFormat& format)
        : samples(checked(operation, "the number of samples", size)),
          capacity(checked(operation, "the capacity", rows)),
          offsets(Buffer::allocate(operation, device, samples + 1, sizeof(std::uint64_t), true)),
          totals_(Buffer::allocate(operation, device, 1, sizeof(RecordTotals), true)) {
        std::vector<RecordPart> parts;
        for (const RowFormat::Field& field : format.fields) {
            fields.push_back(Buffer::allocate(operation, device, capacity, field.bytes * field.components, true));
            for (std::size_t c = 0; c < field.components; ++c) {
                parts.push_back({static_cast<std::uint32_t>(field.offset + c * field.step),
                                 static_cast<std::uint32_t>(field.bytes),
                                 static_cast<std::byte*>(fields.back().memory.get()) + c * capacity * field.bytes});
            }
        }
        makeScratch(operation, format.bytes, parts);
    }

    const std::size_t samples;
    const std::size_t capacity;
    const Buffer offsets;
    std::vector<Buffer> fields;  // each as an Array of `capacity` elements

    const Device& device() const { return offsets.device; }
    Buffer count() const { return totals_.slice(offsetof(RecordTotals, count), 1, sizeof(std::uint64_t)); }

    /// Waits for the latest call. Returns how many rows it added, whether or not they fitted.
    std::uint64_t needed(const char* operation) const {
        totals_.announceRead(operation);
        RecordTotals totals{};
        backendOf(device()).download(operation, &totals, totals_.memory.get(), sizeof totals);
        if (totals.needed == RecordTotals::unknown) fail(operation, "the call that was to add the rows failed");
        return totals.needed;
    }

    /// The same, but it throws if they did not fit. `cure` then ends the message.
    std::uint64_t rowCount(const char* operation, const char* cure = "") const {
        const std::uint64_t rows = needed(operation);
        if (rows > capacity) fail(operation, tooManyRows("the records", rows, capacity), cure);
        return rows;
    }

    /// The rows that there are, as samples of another call.
    template <class = void> Only only() const {
        std::call_once(listing_, [this] {
            std::vector<std::uint32_t> all(capacity);
            std::iota(all.begin(), all.end(), 0U);
            list_ = Buffer::allocate("only", device(), capacity, sizeof(all[0]), false);
            backendOf(device()).upload("only", list_->memory.get(), all.data(), list_->bytes);
        });
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
        return {*list_, totals_.slice(offsetof(RecordTotals, listed), 1, sizeof(std::uint32_t)), true};
    }

    /// Makes the binder's operation fill these records. Too little room is raised at `origin`, if that has a slot.
    template <class = void>
    [[gnu::noinline]] EagleRecordsSlot bind(Binder& binder, const std::string& owner, const FaultOrigin& origin,
                                            [[maybe_unused]] KernelHandle kernel) const {
        binder.matchLength(owner, samples);
        for (const Buffer& each : {offsets, totals_, scratch_}) binder.own(owner, each, true);
        for (const Buffer& each : fields) binder.own(owner, each, true);
        Ordering all = ordering_;
        all.origin = origin;
        const auto passes = [all](bool after, const auto& perform) {
            using enum Ordering::Pass;
            for (Ordering work = all; const Ordering::Pass pass : {Clear, Sum, Scan, Place}) {
                work.pass = pass;
                if (after == (pass != Clear)) perform(work);
            }
        };
        const char* const name = binder.operation.name;
        Binder::Bracket& bracket = binder.brackets.emplace_back();
        bracket.onCpu = [=](cpu::detail::Team& team, const Samples& covered, bool after) {
            requireHolders(name, team, covered, all.staging.holders);
            passes(after, [&](const Ordering& work) {
                team.forEachChunk({0, work.spans}, 1, [&](cpu::detail::Range span) { work(span.begin); }, nullptr);
            });
        };
#if EAGLE_CUDA
        bracket.onGpu = [=](const GpuCall& call, bool after) {
            const Kernel ordering(name, kernel);
            passes(after, [&](const Ordering& work) {
                ordering.launch(ordering.covering({work.spans * lanesPerWarp}), &work, call.stream);
            });
        };
#endif
        return all.staging;
    }

    /// For records that no further call will fill. Those that are queued or recorded keep what they need.
    void dropScratch() { scratch_.memory.reset(); }

private:
    static std::size_t checked(const char* operation, const char* what, std::size_t number) {
        if (number <= mostRows) return number;
        fail(operation, what, " is ", static_cast<std::int64_t>(number), "; it must be from 0 to ", mostRows);
    }

    void makeScratch(const char* operation, std::size_t rowBytes, const std::vector<RecordPart>& parts) {
        const unsigned holders = holdersFor(device(), samples);
        const std::size_t room = capacity + holders * HeldPlaces::atOnce;

        // Enough warps to fill a large GPU, or enough spans that a CPU's threads end together.
        const std::size_t work = std::max(samples, capacity);
        const std::size_t spans =
            1 + (holders == 0 ? std::min<std::size_t>(work / 256, 8191) : std::min<std::size_t>(work / 65'536, 255));
        const std::size_t sizes[] = {sizeof(std::uint64_t),         holders * sizeof(HeldPlaces),
                                     spans * sizeof(std::uint64_t), parts.size() * sizeof(RecordPart),
                                     room * sizeof(RecordTag),      room * rowBytes};
        const auto linesOf = [](std::size_t bytes) { return (bytes + memoryAlignment - 1) / memoryAlignment; };
        std::size_t lines = 0;
        for (const std::size_t bytes : sizes) lines += linesOf(bytes);
        scratch_ = Buffer::allocate(operation, device(), lines, memoryAlignment, false);

        std::vector<void*> starts;
        for (auto* next = static_cast<std::byte*>(scratch_.memory.get()); const std::size_t bytes : sizes) {
            starts.push_back(std::exchange(next, next + linesOf(bytes) * memoryAlignment));
        }
        backendOf(device()).upload(operation, starts[3], parts.data(), sizes[3]);
        ordering_ = {{static_cast<std::uint64_t*>(offsets.memory.get()), static_cast<std::uint64_t*>(starts[0]),
                      starts[4], starts[5], room, starts[1], holders},
                     samples,
                     capacity,
                     rowBytes,
                     spans,
                     static_cast<std::uint64_t*>(starts[2]),
                     static_cast<RecordTotals*>(totals_.memory.get()),
                     static_cast<const RecordPart*>(starts[3]),
                     static_cast<std::uint32_t>(parts.size()),
                     {},
                     {}};
    }

    Buffer totals_;
    Buffer scratch_ = totals_;  // until makeScratch
    Ordering ordering_{};
    mutable std::once_flag listing_;
    mutable std::optional<Buffer> list_;
};

/// The first `rows` elements of a field, which holds a T for each.
template <class T> std::vector<T> downloadRows(const Buffer& field, std::size_t rows) {
    if constexpr (aether::detail::isVec<T>) {
        using Part = aether::detail::Component<T>;
        std::vector<T> values(rows);
        for (int c = 0; c < T::size(); ++c) {
            const std::vector<Part> part = slice<Part>(field, c * field.length * sizeof(Part), rows).download();
            for (std::size_t k = 0; k < rows; ++k) values[k][c] = part[k];
        }
        return values;
    } else {
        return slice<T>(field, 0, rows).download();
    }
}

inline namespace EAGLE_ABI {

/// The kernel that orders records, if this file has code for a GPU. The parameter only puts off its compilation.
template <class Anything> KernelHandle ownOrderKernel() {
#if EAGLE_GPU_CODE
    return reinterpret_cast<const void*>(&orderKernel<stl::conditional_t<true, void, Anything>>);
#else
    return {};
#endif
}

}  // namespace EAGLE_ABI
}  // namespace eagle::detail
