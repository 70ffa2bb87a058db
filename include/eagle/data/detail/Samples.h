// Which samples an operation covers. Work reads this when it runs, so that it may change between replays.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::detail {

/// Its pointers are to the device's memory.
struct Samples {
    stl::size_t length = 0;                  // no covered sample has this index or more
    const stl::size_t* limit = nullptr;      // a pipeline's logical size, which is fixed during a replay
    const stl::uint32_t* indices = nullptr;  // the ascending list of only(scanner)
    const stl::uint32_t* listed = nullptr;   // and its length

    /// The bound on a covered sample's index.
    EAGLE_HD stl::size_t end() const {
        const stl::size_t logical = limit != nullptr ? *limit : length;
        return logical < length ? logical : length;
    }

    EAGLE_HD stl::size_t count() const { return countBelow(end()); }

    EAGLE_HD stl::size_t countBelow(stl::size_t bound) const {
        if (indices == nullptr) return bound;
        stl::uint32_t high = *listed;
        if (high == 0 || indices[high - 1] < bound) return high;
        stl::uint32_t low = 0;
        while (low < high) {
            const stl::uint32_t middle = low + (high - low) / 2;
            if (indices[middle] < bound) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /// The index of the k-th covered sample, for k below count().
    EAGLE_HD stl::size_t operator[](stl::size_t k) const { return indices != nullptr ? indices[k] : k; }

    bool operator==(const Samples&) const = default;
};

}  // namespace eagle::detail
