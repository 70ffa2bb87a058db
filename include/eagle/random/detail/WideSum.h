// The 128-bit integers in which a tally adds. NVRTC has them with --device-int128.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::detail {

using WideSum = __int128_t;

EAGLE_HD inline WideSum wideSum(stl::uint64_t low, stl::uint64_t high) {
    return (WideSum{static_cast<stl::int64_t>(high)} << 64) + low;
}

}  // namespace eagle::detail
