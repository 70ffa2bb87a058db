// Host memory that a device's queued and recorded work can read and write.
#pragma once

#include <eagle/data/detail/Buffer.h>

namespace eagle {

/// Host memory that a device's work can reach, pinned for a GPU. It is a cheap shared handle to plain elements, side by
/// side, so a Vec lies whole. While work that uses them is queued, only a function given to onHost may touch them.
template <class T> class HostArray {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "a HostArray's elements must be trivially copyable, and not be const");

public:
    /// The type of an element.
    using value_type = T;

    /// Makes `size` elements, with all bytes zero. Throws if they do not fit in memory.
    HostArray(const Device& device, std::size_t size) {
        detail::Buffer::checkLength("HostArray", size, sizeof(T));
        // Whole pages to itself, since a GPU maps whole pages.
        const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        std::size_t bytes = (size * sizeof(T) / page + 1) * page;
        std::size_t space = bytes + page;
        const auto pages = std::make_shared<Pages>();
        pages->block = detail::Buffer::allocate("HostArray", Device::cpu(), space, 1, true).memory;
        void* start = pages->block.get();
        data_ = static_cast<T*>(std::align(page, bytes, start, space));
        pages->mapping = detail::backendOf(device).share("HostArray", data_, bytes);
        buffer_ = std::make_shared<const detail::Buffer>(
            detail::Buffer{device, {pages, pages->mapping.get()}, size, size * sizeof(T), true});
    }

    /// The device whose work can reach the elements.
    const Device& device() const { return buffer_->device; }
    /// The number of elements.
    std::size_t size() const { return buffer_->length; }
    /// The address of the elements on the host.
    T* data() const { return data_; }
    /// The first element, for a range-for.
    T* begin() const { return data_; }
    /// The place after the last element.
    T* end() const { return data_ + size(); }
    /// Element i. The index is not checked.
    T& operator[](std::size_t i) const { return data_[i]; }

private:
    friend struct detail::Handles;

    struct Pages {
        std::shared_ptr<void> block;
        std::shared_ptr<void> mapping;  // ends first
    };

    T* data_ = nullptr;
    detail::Shared<const detail::Buffer> buffer_;  // at the address where the device sees it
};

}  // namespace eagle
