// Checks a call's columns against each other, and builds its operation.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/data/Table.h>
#include <eagle/data/Target.h>
#include <eagle/data/detail/RunningChunk.h>

namespace eagle::detail {

/// Gathers what one operation touches, and hands it to its target. Errors number the columns as the user wrote them,
/// from 1.
class Binder {
public:
    /// An operation that puts columns of its own first says how many.
    Binder(const char* name, const Target& target, int hiddenColumns = 0)
        : destination_(destinationOf(target)), column_(-hiddenColumns) {
        operation.name = name;
        if (destination_.name.empty()) return;
        const auto label = std::make_shared<const std::string>(text(name, " \"", destination_.name, '"'));
        operation.name = label->c_str();
        operation.sharedWithHost.push_back(label);  // a fault quotes it
    }

    Binder(const char* name, const Target& target, const Only& only, int hiddenColumns = 0)
        : Binder(name, target, hiddenColumns) {
        own("the scanner", only.indices, false);
        own("the scanner", only.count, false);
        operation.samples.indices = static_cast<const std::uint32_t*>(only.indices.memory.get());
        operation.samples.listed = static_cast<const std::uint32_t*>(only.count.memory.get());
        length_ = only.indices.length;
        lengthOwner_ = "the scanner";
    }

    Operation operation;

    /// Memory that the operation makes for its results, and that is zero for the samples that it does not cover.
    std::vector<std::span<std::byte>> results;

    const Device& device() const { return destination_.device; }
    bool records() const { return destination_.recorder != nullptr; }
    std::uint64_t firstSample() const { return destination_.firstSample; }
    std::size_t length() const { return length_.value_or(0); }

    /// firstSample(), for work that is to keep it.
    std::uint64_t bindFirstIndex() { return operation.firstIndex.emplace(firstSample()); }

    /// Moves on to the next column, and returns its number.
    int next() { return ++column_; }

    /// The next column has an element for each sample, `stride` bytes after the last sample's.
    void perSample(const Buffer& buffer, bool writes, std::size_t stride) {
        use(buffer, writes, stride);
        if (column_ >= 1) matchLength(buffer.length);
    }

    /// The same for a column that has a name.
    void perSample(std::string owner, const Buffer& buffer, bool writes, std::size_t stride) {
        own(std::move(owner), buffer, writes, stride);
        matchLength(buffer.length);
    }

    /// The next column touches this buffer.
    void use(const Buffer& buffer, bool writes, std::size_t stride = 0) {
        if (next() >= 1) {
            own("column " + std::to_string(column_), buffer, writes, stride);
        } else {
            operation.touch(buffer.memory, buffer.bytes, writes, stride);
        }
    }

    /// The operation touches this buffer, which errors call `owner`.
    void own(std::string owner, const Buffer& buffer, bool writes, std::size_t stride = 0) {
        if (buffer.device != device()) {
            fail(operation.name, owner, " is on another device: ", buffer.device.description(),
                 ", while the call runs on ", device().description());
        }
        const Access access{buffer.memory.get(), buffer.bytes, writes};
        for (std::size_t k = 0; k < owners_.size(); ++k) {
            if (!conflict(access, owned_[k])) continue;
            fail(operation.name, owners_[k], " and ", owner, " overlap in memory, and ", writes ? owner : owners_[k],
                 " is written. Pass a copy, or mark both with in()");
        }
        operation.touch(buffer.memory, buffer.bytes, writes, stride);
        if (buffer.onHost) operation.sharedWithHost.push_back(buffer.memory);
        if (buffer.awaitsScanner()) operation.unrunScanners.push_back(buffer.scanned);
        owned_.push_back(access);
        owners_.push_back(std::move(owner));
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

    template <class T> TableSource<T> table(const Array<T>& array) {
        use(Handles::buffer(array), false);
        return {array.data(), array.size(), faults(), operation.name, column_};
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

    /// The same for a value that is not known yet.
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
    void submit() {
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

    /// Of the latest owner.
    void matchLength(std::size_t length) {
        if (!length_) {
            length_ = length;
            lengthOwner_ = owners_.back();
        } else if (length != *length_) {
            fail(operation.name, "columns differ in length: ", owners_.back(), " has ", length, " samples, but ",
                 lengthOwner_, " has ", *length_);
        }
    }

    Destination destination_;
    int column_;
    std::vector<Access> owned_;
    std::vector<std::string> owners_;
    std::optional<std::size_t> length_;
    std::string lengthOwner_;
};

}  // namespace eagle::detail
