// One value on a device, which every sample of a call reads.
#pragma once

#include <eagle/data/detail/Buffer.h>

#include <array>
#include <bit>

namespace eagle {

/// One value on a device, which every sample of a call reads. It is a cheap shared handle. Work reads the value when it
/// runs, so a new one reaches a replay without recording again.
template <class T> class Scalar {
    static_assert(std::is_trivially_copyable_v<T>, "a Scalar's value must be trivially copyable");
    static_assert(alignof(T) <= detail::memoryAlignment, "a Scalar's value is aligned to at most 64 bytes");

public:
    /// The type of the value.
    using value_type = T;

    /// Holds T{}. A recorded loop may make one for its own results.
    explicit Scalar(const Device& device) : Scalar(unset(device)) { write(T{}); }

    /// Holds this value.
    explicit Scalar(const Device& device, const T& value) : Scalar(unset(device)) { upload(value); }

    /// The device that holds the value.
    const Device& device() const { return buffer_->device; }
    /// The address of the value, in the device's memory.
    T* data() const { return static_cast<T*>(buffer_->memory.get()); }

    /// Replaces the value. Work queued before this call sees the old one, and work queued after it the new. Throws if
    /// the device's stream is being captured.
    void upload(const T& value) const {
        buffer_->announceWrite("Scalar::upload");
        write(value);
    }

    /// Returns the value. Waits for the device's work so far, and throws if any of it failed, or if the device's stream
    /// is being captured.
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
