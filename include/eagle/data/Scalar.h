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

    /// Holds T{}. A recorded loop may make one for its own results.
    explicit Scalar(const Device& device) : Scalar(unset(device)) { write(T{}); }

    explicit Scalar(const Device& device, const T& value) : Scalar(unset(device)) { upload(value); }

    const Device& device() const { return buffer_->device; }
    T* data() const { return static_cast<T*>(buffer_->memory.get()); }

    /// Work queued before this call sees the old value, and work queued after it the new.
    void upload(const T& value) const {
        buffer_->announceWrite("Scalar::upload");
        write(value);
    }

    /// Waits for the device's work so far, and throws if any of it failed.
    T download() const {
        buffer_->announceRead("Scalar::download");
        std::array<std::byte, sizeof(T)> bytes{};
        detail::backendOf(device()).download("Scalar::download", bytes.data(), data(), sizeof(T));
        return std::bit_cast<T>(bytes);
    }

private:
    friend struct detail::Handles;

    explicit Scalar(detail::Buffer buffer) : buffer_(std::make_shared<const detail::Buffer>(std::move(buffer))) {}

    static detail::Buffer unset(const Device& device) {
        return detail::Buffer::allocate("Scalar", device, 1, sizeof(T), false);
    }

    void write(const T& value) const {
        detail::backendOf(device()).upload("Scalar::upload", data(), &value, sizeof(T));
    }

    detail::Shared<const detail::Buffer> buffer_;
};

}  // namespace eagle
