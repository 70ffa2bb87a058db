// The move-only owner of a CUDA handle.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

#include <cstddef>
#include <utility>

namespace eagle::cuda::detail {

/// Destroys its handle without throwing, and without breaking a capture. Not a std::unique_ptr, since each kind of
/// those costs every file a hundred instantiations.
template <class Handle, auto destroy> class Owned {
public:
    Owned() = default;
    explicit Owned(Handle handle) noexcept : handle_(handle) {}
    Owned(Owned&& other) noexcept : handle_(other.release()) {}
    ~Owned() { reset(); }

    Owned& operator=(Owned&& other) noexcept {
        reset(other.release());
        return *this;
    }

    Handle get() const noexcept { return handle_; }
    Handle operator->() const noexcept { return handle_; }
    decltype(auto) operator*() const noexcept { return *handle_; }
    explicit operator bool() const noexcept { return handle_ != nullptr; }
    bool operator==(std::nullptr_t) const noexcept { return handle_ == nullptr; }

    /// Where a call of CUDA is to put the handle of an owner that has none.
    Handle* out() noexcept { return &handle_; }

    Handle release() noexcept { return std::exchange(handle_, nullptr); }

    void reset(Handle next = nullptr) noexcept {
        const Handle last = std::exchange(handle_, next);
        if (last == nullptr) return;
        const RelaxedCapture relaxed;
        ignore(destroy(last));
    }

private:
    Handle handle_ = nullptr;
};

/// The owner's handle, or an error if it has been moved from.
template <class Owner> auto* held(const Owner& owner, std::string_view operation) {
    if (!owner) fail(operation, "the object is empty: it has been moved from");
    return owner.get();
}

}  // namespace eagle::cuda::detail
