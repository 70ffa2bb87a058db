// One value for each sample, on one device.
#pragma once

#include <aether/Vec.h>
#include <eagle/data/detail/Buffer.h>

#include <initializer_list>
#include <span>
#include <vector>

namespace eagle {

/// A cheap shared handle: copies refer to the same elements, whose address and length never change.
/// An Array<Vec<T, N>> is stored component by component, with component k at `data() + k * size()`.
template <class T> class Array {
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !std::is_const_v<T>,
                  "an Array's elements must be trivially copyable, have a default constructor, and not be const; "
                  "in(array) makes a column read-only");
    static_assert(alignof(T) <= detail::memoryAlignment, "an Array's elements are aligned to at most 64 bytes");
    using Component = aether::detail::Component<T>;

public:
    using value_type = T;

    /// All bytes zero.
    Array(const Device& device, std::size_t size)
        : Array(detail::Buffer::allocate("Array", device, size, sizeof(T), true)) {}

    Array(const Device& device, std::span<const T> values) : Array(unset(device, values.size())) { upload(values); }
    Array(const Device& device, const std::vector<T>& values) : Array(unset(device, values.size())) { upload(values); }
    Array(const Device& device, std::initializer_list<T> values) : Array(device, std::span<const T>(values)) {}

    /// Uses the caller's memory without a copy. It must be memory of that device, and outlive the work on it.
    /// A GPU's calls on managed or pinned memory wait for their work, so the host may touch it as soon as they return.
    static Array borrow(const Device& device, Component* data, std::size_t size) {
        return Array(detail::Buffer::borrow(device, data, size, sizeof(T)));
    }

    std::size_t size() const { return buffer_->length; }
    const Device& device() const { return buffer_->device; }
    Component* data() const { return static_cast<Component*>(buffer_->memory.get()); }

    /// Replaces every element, in order with the device's other work.
    void upload(std::span<const T> values) const { write(values); }
    void upload(const std::vector<T>& values) const { write(values); }
    void upload(std::initializer_list<T> values) const { write(std::span<const T>(values)); }

    /// Waits for the device's work so far, and throws if any of it failed.
    std::vector<T> download() const {
        constexpr const char* operation = "Array::download";
        buffer_->announceRead(operation);
        detail::Backend& backend = detail::backendOf(device());
        std::vector<T> values(size());
        if constexpr (staged) {
            const auto stage = std::make_unique<Component[]>(size());
            for (int k = 0; k < components; ++k) {
                backend.download(operation, stage.get(), data() + k * size(), size() * sizeof(Component));
                for (std::size_t i = 0; i < size(); ++i) {
                    if constexpr (aether::detail::isVec<T>) {
                        values[i][k] = stage[i];
                    } else {
                        values[i] = stage[i];
                    }
                }
            }
        } else {
            backend.download(operation, values.data(), data(), buffer_->bytes);
        }
        return values;
    }

private:
    friend struct detail::Handles;

    // These lie differently in a std::vector than on the device.
    static constexpr bool staged = aether::detail::isVec<T> || std::is_same_v<T, bool>;
    static constexpr int components = aether::detail::componentCount<T>;

    explicit Array(detail::Buffer buffer) : buffer_(std::make_shared<const detail::Buffer>(std::move(buffer))) {}

    static detail::Buffer unset(const Device& device, std::size_t size) {
        return detail::Buffer::allocate("Array", device, size, sizeof(T), false);
    }

    template <class Values> void write(const Values& values) const {
        constexpr const char* operation = "Array::upload";
        if (values.size() != size()) detail::fail(operation, values.size(), " values for an array of ", size());
        buffer_->announceWrite(operation);
        detail::Backend& backend = detail::backendOf(device());
        if constexpr (staged) {
            const auto stage = std::make_unique<Component[]>(size());
            for (int k = 0; k < components; ++k) {
                for (std::size_t i = 0; i < values.size(); ++i) {
                    const T& value = values[i];
                    stage[i] = aether::detail::component(value, k);
                }
                backend.upload(operation, data() + k * size(), stage.get(), size() * sizeof(Component));
            }
        } else {
            backend.upload(operation, data(), values.data(), buffer_->bytes);
        }
    }

    detail::Shared<const detail::Buffer> buffer_;
};

namespace detail {

/// `length` elements of a buffer, from `offset` bytes on.
template <class T> Array<T> slice(const Buffer& buffer, std::size_t offset, std::size_t length) {
    return Handles::wrap<Array<T>>(buffer.slice(offset, length, sizeof(T)));
}

}  // namespace detail
}  // namespace eagle
