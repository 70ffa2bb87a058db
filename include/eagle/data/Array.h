// One value for each sample, on one device.
#pragma once

#include <aether/Vec.h>
#include <eagle/data/detail/Buffer.h>

#include <initializer_list>
#include <span>
#include <vector>

namespace eagle {

/// One value for each sample, on one device. It is a cheap shared handle: copies refer to the same elements, whose
/// address and length never change, and `const` on a handle does not protect them. T is trivially copyable, has a
/// default constructor, and is aligned to at most 64 bytes.
///
/// An `Array<Vec<T, N>>` is stored component by component, with component k at `data() + k * size()`. `upload` and
/// `download` convert from and to whole Vecs.
///
/// A length that does not fit in the device's memory throws. On a CPU, that is when all arrays together would exceed
/// the machine's or the container's memory; other uses of it are not counted.
template <class T> class Array {
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !std::is_const_v<T>,
                  "an Array's elements must be trivially copyable, have a default constructor, and not be const; "
                  "in(array) makes a column read-only");
    static_assert(alignof(T) <= detail::memoryAlignment, "an Array's elements are aligned to at most 64 bytes");
    using Component = aether::detail::Component<T>;

public:
    /// The type of an element.
    using value_type = T;

    /// Makes `size` elements, with all bytes zero.
    Array(const Device& device, std::size_t size)
        : Array(detail::Buffer::allocate("Array", device, size, sizeof(T), true)) {}

    /// Makes an array with a copy of the values.
    Array(const Device& device, std::span<const T> values) : Array(unset(device, values.size())) { upload(values); }
    /// The same from a vector.
    Array(const Device& device, const std::vector<T>& values) : Array(unset(device, values.size())) { upload(values); }
    /// The same from a braced list.
    Array(const Device& device, std::initializer_list<T> values) : Array(device, std::span<const T>(values)) {}

    /// Uses the caller's memory without a copy. It must be memory of that device, and outlive the work on it. A GPU's
    /// calls on managed or pinned memory wait for their work, so the host may touch it as soon as they return.
    ///
    /// On a GPU it throws unless the memory is device, managed or pinned memory. Uploads and a pipeline's launches wait
    /// as calls do, but a graph that you captured yourself does not. To keep calls queued, use a HostArray. For Vecs,
    /// the memory must already be laid out component by component.
    static Array borrow(const Device& device, Component* data, std::size_t size) {
        return Array(detail::Buffer::borrow(device, data, size, sizeof(T)));
    }

    /// The number of elements.
    std::size_t size() const { return buffer_->length; }
    /// The device that holds the elements.
    const Device& device() const { return buffer_->device; }
    /// The address of the elements, in the device's memory.
    Component* data() const { return static_cast<Component*>(buffer_->memory.get()); }

    /// Replaces every element, in order with the device's other work. From pinned memory, it waits. Throws if the
    /// number of values is not size(), or if the device's stream is being captured.
    void upload(std::span<const T> values) const { write(values); }
    /// The same from a vector.
    void upload(const std::vector<T>& values) const { write(values); }
    /// The same from a braced list.
    void upload(std::initializer_list<T> values) const { write(std::span<const T>(values)); }

    /// Returns a copy of the elements. Waits for the device's work so far, and throws if any of it failed, or if the
    /// device's stream is being captured.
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
