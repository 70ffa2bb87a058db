// Memory that all samples of a traced program may write. It is bound as a table, and only the Python package's own
// arrays are bound so.
#pragma once

#include <eagle/data/Table.h>
#include <eagle/data/detail/Lanes.h>

namespace eagle::detail {

struct Workspace {
    template <class T, int W> EAGLE_INLINE static T* of(const Table<T, W>& table) {
        return const_cast<T*>(table.source_->data);
    }

    /// Calls `visit(lane)` for the lanes of the mask but the padding of a packet, which repeats its first sample.
    template <class Mask, class Samples, class Visit>
    EAGLE_INLINE static void forSamples(const Mask& mask, const Samples& samples, const Visit& visit) {
        using aether::detail::getLane;
        forLanes(aether::like(samples, true) && mask, [&](int lane) {
            if (lane == 0 || getLane(samples, lane) != getLane(samples, 0)) visit(lane);
        });
    }
};

}  // namespace eagle::detail
