// The threaded loop over packets of Host.
#pragma once

#include <aether/SampleIndex.h>
#include <eagle/core/Config.h>
#include <eagle/cpu/detail/Team.h>

namespace eagle::cpu::detail::inline EAGLE_ABI {

/// Calls `visit(first, lanes)` for each packet of n samples, with a bit in `lanes` for each sample below n.
template <int W, class Visit> void forEachPacket(std::size_t n, const Visit& visit) {
    forEachChunk(n, W, [&](Range range) EAGLE_FLATTEN {
        EAGLE_ROLLED
        for (std::size_t first = range.begin; first < range.end; first += W) {
            const std::size_t left = range.end - first;
            visit(first, opaque(left >= W ? aether::detail::allLanes<W> : (1U << left) - 1));
        }
    });
}

}  // namespace eagle::cpu::detail::inline EAGLE_ABI
