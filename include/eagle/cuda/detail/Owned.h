// The move-only owner of a CUDA handle.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

#include <memory>
#include <type_traits>

namespace eagle::cuda::detail {

template <auto destroy> struct Destroy {
    void operator()(auto* handle) const noexcept {
        const RelaxedCapture relaxed;
        ignore(destroy(handle));
    }
};

/// Destroys its handle without throwing, and without breaking a capture.
template <class Handle, auto destroy> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

/// The owner's handle, or an error if it has been moved from.
template <class Owner> auto* held(const Owner& owner, std::string_view operation) {
    if (!owner) fail(operation, "the object is empty: it has been moved from");
    return owner.get();
}

}  // namespace eagle::cuda::detail
