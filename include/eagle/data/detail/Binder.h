// Checks a call's columns against each other, and builds its operation.
#pragma once

#include <eagle/data/Array.h>
#include <eagle/data/Scalar.h>
#include <eagle/data/Table.h>
#include <eagle/data/Target.h>
#include <eagle/data/detail/RunningChunk.h>

namespace eagle::detail {

/// What is wrong with a column, as data, so that the Python package can say it in its own words and add its advice.
struct Mismatch {
    const char* rule;  // "length", "overlap", "type", "components", "read-only" or "not one value"
    std::string column;
    std::string found{};
    std::string expected{};
    std::string other{};  // the column that it disagrees with
};

/// The exception for a column that a call refuses, before anything has run.
class ColumnError : public Error {
public:
    using Error::Error;

    [[gnu::cold]] ColumnError(std::string_view operation, std::string_view cause, Mismatch facts)
        : Error(operation, cause), mismatch(std::make_shared<Mismatch>(std::move(facts))) {}

    std::shared_ptr<const Mismatch> mismatch;  // null if the text says all
};

/// What only(scanner) gives: ascending 32-bit indices, with room for one of each sample, and how many there are.
struct Only {
    Buffer indices;
    Buffer count;
    bool areRows = false;  // of records, and not samples of the user's
};

/// Gathers what one operation touches, and hands it to its target. Errors number the columns as the user wrote them,
/// from 1, unless they have names.
class Binder {
public:
    [[gnu::noinline]] Binder(const char* name, const Target& target, const std::optional<Only>& only = std::nullopt)
        : destination_(destinationOf(target)) {
        operation.name = name;
        if (!destination_.name.empty()) {
            const auto label = std::make_shared<const std::string>(text(name, " \"", destination_.name, '"'));
            operation.name = label->c_str();
            operation.sharedWithHost.push_back(label);  // a fault quotes it
        }
        constexpr std::size_t usualColumns = 8;
        operation.accesses.reserve(usualColumns);
        operation.keptAlive.reserve(usualColumns);
        declared_.reserve(usualColumns);
        if (!only) return;
        own("the scanner", only->indices, false);
        own("the scanner", only->count, false);
        operation.samples.indices = static_cast<const std::uint32_t*>(only->indices.memory.get());
        operation.samples.listed = static_cast<const std::uint32_t*>(only->count.memory.get());
        operation.coversRows = only->areRows;
        matchLength("the scanner", only->indices.length);
    }

    Operation operation;

    /// Memory that the operation makes for its results, and that is zero for the samples that it does not cover.
    std::vector<std::span<std::byte>> results;

    /// Work that a column needs before a body's, and after it.
    struct Bracket {
        std::function<void(cpu::detail::Team&, const Samples&, bool after)> onCpu;
        std::function<void(const GpuCall&, bool after)> onGpu;
    };

    std::vector<Bracket> brackets;

    /// On a GPU, how many threads the columns have memory for.
    std::size_t mostLanes = SIZE_MAX;

    const Device& device() const { return destination_.device; }
    bool records() const { return destination_.recorder != nullptr; }
    std::uint64_t firstSample() const { return destination_.firstSample; }
    std::size_t length() const { return length_.value_or(0); }

    /// Returns firstSample(), and notes that the work depends on it.
    std::uint64_t bindFirstIndex() { return operation.firstIndex.emplace(firstSample()); }

    /// Errors will call the next column this, and it takes no number.
    void nameNext(std::string name) { nextName_ = std::move(name); }
    std::string nextNameOr(const char* otherwise) const { return nextName_.empty() ? otherwise : nextName_; }

    /// Moves on to the next column, and returns what errors call it.
    std::string next() {
        return nextName_.empty() ? "column " + std::to_string(++column_) : std::exchange(nextName_, {});
    }

    /// The next column has an element for each sample, `stride` bytes after the last sample's.
    void perSample(const Buffer& buffer, bool writes, std::size_t stride) {
        use(buffer, writes, stride);
        matchLength(declared_.back().owner, buffer.length);
    }

    /// The next column touches this buffer.
    [[gnu::noinline]] void use(const Buffer& buffer, bool writes, std::size_t stride = 0) {
        own(next(), buffer, writes, stride);
    }

    /// The next column has `entries` elements of `bytes` for each sample, with the same entry of all samples together.
    /// Returns the number of samples.
    std::size_t rows(Buffer buffer, bool writes, std::size_t entries, std::size_t bytes) {
        const std::size_t elements = buffer.bytes / bytes;
        if (entries == 0 || elements % entries != 0) {
            throw ColumnError(operation.name, text(next(), " has ", elements, " values, which make no whole rows of ",
                                                   static_cast<std::int64_t>(entries)));
        }
        buffer.length = elements / entries;
        perSample(buffer, writes, bytes);
        return buffer.length;
    }

    /// The operation touches this buffer, which errors call `owner`.
    [[gnu::noinline]] void own(std::string owner, const Buffer& buffer, bool writes, std::size_t stride = 0) {
        if (buffer.device != device()) {
            throw ColumnError(operation.name, text(owner, " is on another device: ", buffer.device.description(),
                                                   ", while the call runs on ", device().description()));
        }
        const Access access{buffer.memory.get(), buffer.bytes, writes};
        for (const auto& [other, earlier] : declared_) {
            if (!conflict(access, earlier)) continue;
            const std::string& written = writes ? owner : other;
            throw ColumnError(operation.name,
                              text(other, " and ", owner, " overlap in memory, and ", written,
                                   " is written. Pass a copy, or mark both with in()"),
                              {.rule = "overlap", .column = written, .other = writes ? other : owner});
        }
        operation.touch(buffer.memory, buffer.bytes, writes, stride);
        if (buffer.onHost) operation.sharedWithHost.push_back(buffer.memory);
        if (buffer.awaitsScanner()) operation.unrunScanners.push_back(buffer.scanned);
        declared_.push_back({std::move(owner), access});
    }

    /// The first length that it is told is the number of samples, and every later one must agree.
    [[gnu::noinline]] void matchLength(const std::string& owner, std::size_t length) {
        if (!length_) {
            length_ = length;
            lengthOwner_ = owner;
        } else if (length != *length_) {
            throw ColumnError(operation.name,
                              text("columns differ in length: ", owner, " has ", length, " samples, but ", lengthOwner_,
                                   " has ", *length_),
                              {"length", owner, text(length), text(*length_), lengthOwner_});
        }
    }

    /// Memory for results. It is zero until recorded work first runs.
    Buffer allocate(std::size_t length, std::size_t elementBytes) const {
        return Buffer::allocate(operation.name, device(), length, elementBytes, records());
    }

    /// Memory that the operation fills for each sample that it covers.
    Buffer newResult(std::size_t length, std::size_t elementBytes) {
        const Buffer buffer = allocate(length, elementBytes);
        operation.touch(buffer.memory, buffer.bytes, true);
        results.emplace_back(static_cast<std::byte*>(buffer.memory.get()), buffer.bytes);
        return buffer;
    }

    /// A result that the operation writes.
    template <class T> Scalar<T> newScalar() {
        const Buffer buffer = allocate(1, sizeof(T));
        operation.touch(buffer.memory, buffer.bytes, true);
        return Handles::wrap<Scalar<T>>(buffer);
    }

    const FaultSlot& faults() {
        if (!operation.faults) operation.faults = backendOf(device()).faultSlot(records());
        return *operation.faults;
    }

    /// For the column that was bound last.
    FaultOrigin origin() { return {faults(), operation.name, column_}; }

    template <class T> TableSource<T> table(const Array<T>& array) {
        use(Handles::buffer(array), false);
        return {array.data(), array.size(), origin()};
    }

    /// Through an address in the user's object, work can touch memory that its columns do not declare. A pipeline may
    /// then not reorder it. C++ cannot list an object's pointers, so any word that could be one counts.
    template <class Object> void scanForAddresses(const Object& object) {
        if (!records() || alignof(Object) < alignof(void*)) return;
        alignas(Object) alignas(void*) const void* words[(sizeof(Object) - 1) / sizeof(void*) + 1] = {};
        [[maybe_unused]] auto* const copy = static_cast<Object*>(
            std::memcpy(static_cast<void*>(words), static_cast<const void*>(std::addressof(object)), sizeof(Object)));
#if __has_builtin(__builtin_clear_padding)  // padding may hold what is left of a pointer
        if constexpr (std::is_trivially_copyable_v<Object>) __builtin_clear_padding(copy);
#endif
        for (const void* word : words) operation.barrier |= word != nullptr && backendOf(device()).reaches(word);
    }

    /// As scanForAddresses, for a value that is not known yet.
    template <class T> void scanForAddressesIn() {
        using Part = aether::detail::Component<T>;
        operation.barrier |= !aether::detail::Operand<Part> && alignof(Part) >= alignof(void*);
    }

    void requireGpuCode(bool compiled) const {
        if (device().isCuda() && !compiled) {
            fail(operation.name, "this file was not compiled by nvcc, so the call has no code for ",
                 device().description(), ". Compile the file as CUDA, or use Device::cpu()");
        }
    }

    /// Runs or records the operation, over as many samples as its columns have.
    [[gnu::noinline]] void submit() {
        requireGpuCode(operation.onGpu != nullptr);
        operation.samples.length = length();
        if (records()) {
            destination_.recorder->record(std::move(operation), destination_.name);
        } else {
            runNow();
        }
    }

private:
    void runNow() {
        announce({operation.name, operation.accesses, operation.barrier});
        if (!operation.unrunScanners.empty()) failUnrun(operation.name);
        if (RunningChunk::current != nullptr) RunningChunk::current->admit(operation, false);
        backendOf(device()).run(operation);
        if (operation.runsScanner) *operation.runsScanner = true;
    }

    struct Declared {
        std::string owner;
        Access access;
    };

    Destination destination_;
    int column_ = 0;
    std::string nextName_;
    std::vector<Declared> declared_;
    std::optional<std::size_t> length_;
    std::string lengthOwner_;
};

}  // namespace eagle::detail
