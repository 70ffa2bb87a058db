// One value on a device, which every sample of a call reads.
#pragma once

#include <eagle/data/detail/Buffer.h>

#include <array>
#include <bit>

namespace eagle {

/// A cheap shared handle. Work reads the value when it runs, so a new one reaches a replay without recording again.
template <class T> class Scalar {
    static_assert(std::is_trivially_copyable_v<T>, "a Scalar's value must be trivially copyable");
    static_assert(alignof(T) <= detail::memoryAlignment, "a Scalar's value is aligned to at most 64 bytes");

public:
    using value_type = T;

    explicit Scalar(const Device& device, const T& value = T{})
        : Scalar(detail::Buffer::allocate("Scalar", device, 1, sizeof(T), false)) {
        upload(value);
    }

    // No move operations: a handle that has been moved from is still a handle.
    Scalar(const Scalar&) = default;
    Scalar& operator=(const Scalar&) = default;

    const Device& device() const { return buffer_->device; }
    T* data() const { return static_cast<T*>(buffer_->memory.get()); }

    /// Work queued before this call sees the old value, and work queued after it the new.
    void upload(const T& value) const {
        detail::backendOf(device()).upload("Scalar::upload", data(), &value, sizeof(T));
    }

    /// Waits for the device's work so far, and throws if any of it failed.
    T download() const {
        std::array<std::byte, sizeof(T)> bytes{};
        detail::backendOf(device()).download("Scalar::download", bytes.data(), data(), sizeof(T));
        return std::bit_cast<T>(bytes);
    }

private:
    friend struct detail::Handles;

    explicit Scalar(detail::Buffer buffer) : buffer_(std::make_shared<const detail::Buffer>(std::move(buffer))) {}

    std::shared_ptr<const detail::Buffer> buffer_;
};

}  // namespace eagle
