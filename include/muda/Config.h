// The markers for users' own launchers.
#pragma once

#include <eagle/core/Config.h>

/// Marks a function that runs on the host and on the device.
#define MUDA_GENERIC EAGLE_HD

/// Marks a function that does not throw.
#define MUDA_NOEXCEPT noexcept

namespace eagle::cuda::detail {}

namespace muda::detail {

using namespace eagle::cuda::detail;

}  // namespace muda::detail
