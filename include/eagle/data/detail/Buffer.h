// Untyped elements on a device: what Array and Scalar are made of.
#pragma once

#include <eagle/data/Device.h>
#include <eagle/data/detail/EagerObserver.h>

namespace eagle::detail {

[[noreturn]] inline void failUnrun(const char* operation) {
    fail(operation,
         "the Scanner has not run, so it has no list of active samples. Run it on the flags first; in a "
         "pipeline, record that before this call, and leave it switched on for the first replay");
}

struct Buffer {
    Device device;
    std::shared_ptr<void> memory;
    std::size_t length;
    std::size_t bytes;
    bool onHost = false;              // whether it is host memory that the device shares
    std::shared_ptr<bool> scanned{};  // for a Scanner's results, whether it has run

    static Buffer allocate(const char* operation, const Device& device, std::size_t length, std::size_t elementBytes,
                           bool zeroed) {
        if (length == 0) return {device, nullptr, 0, 0};
        checkLength(operation, length, elementBytes);
        Backend& backend = backendOf(device);
        const std::size_t bytes = length * elementBytes;
        std::shared_ptr<void> memory =
            bytes <= backend.capacity() ? backend.allocate(operation, bytes, zeroed) : nullptr;
        if (!memory) {
            fail(operation, length, " elements of ", elementBytes, " bytes do not fit in the free memory of ",
                 device.description(), ", which has ", backend.capacity(), " bytes in all");
        }
        if (EagerObserver::current != nullptr) EagerObserver::current->seeAllocation({memory.get(), bytes, true});
        return {device, std::move(memory), length, bytes};
    }

    static Buffer borrow(const Device& device, void* data, std::size_t length, std::size_t elementBytes) {
        constexpr const char* operation = "Array::borrow";
        checkLength(operation, length, elementBytes);
        if (length > 0 && data == nullptr) fail(operation, "the pointer is null, but the length is ", length);
        if (length > 0 && !backendOf(device).reaches(data)) {
            fail(operation, "the memory at ", data, " cannot be reached from ", device.description(),
                 "; copy it into an Array instead");
        }
        std::shared_ptr<void> memory(std::shared_ptr<void>(), data);
        if (length > 0 && backendOf(device).hostSees(data)) memory = {data, SeenByHost{}};
        return {device, std::move(memory), length, length * elementBytes};
    }

    /// `count` elements, from `offset` bytes on.
    Buffer slice(std::size_t offset, std::size_t count, std::size_t elementBytes) const {
        return {device, {memory, static_cast<std::byte*>(memory.get()) + offset}, count, count * elementBytes};
    }

    bool awaitsScanner() const { return scanned && !*scanned; }

    /// One of these comes before the host reads or writes the elements.
    void announceRead(const char* operation) const {
        announceUse(operation, false);
        if (awaitsScanner()) failUnrun(operation);
    }

    void announceWrite(const char* operation) const { announceUse(operation, true); }

    static void checkLength(const char* operation, std::size_t length, std::size_t elementBytes) {
        if (length > PTRDIFF_MAX / elementBytes) {
            fail(operation, length, " elements of ", elementBytes, " bytes do not fit in any memory",
                 length > PTRDIFF_MAX ? "; was the length negative?" : "");
        }
    }

private:
    void announceUse(const char* operation, bool writes) const {
        if (EagerObserver::current != nullptr) announce({operation, {Access{memory.get(), bytes, writes}}});
    }
};

/// What a handle refers to. It has no move operations, so a handle that has been moved from is still a handle.
template <class T> struct Shared : std::shared_ptr<T> {
    Shared(std::shared_ptr<T> pointer = nullptr) : std::shared_ptr<T>(std::move(pointer)) {}
    Shared(const Shared&) = default;
    Shared& operator=(const Shared&) = default;
};

/// The way between a handle and what is inside it, for the library's own use.
struct Handles {
    template <class Handle> static const Buffer& buffer(const Handle& handle) { return *handle.buffer_; }
    template <class Handle> static const auto& column(const Handle& handle) { return *handle.column_; }
    template <class Handle> static const auto& shared(const Handle& handle) { return handle.column_; }
    template <class Handle, class Inside> static Handle wrap(Inside inside) { return Handle(std::move(inside)); }
};

}  // namespace eagle::detail
