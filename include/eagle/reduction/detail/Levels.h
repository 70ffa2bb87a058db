// Where the levels of tiles above a column lie in scratch memory.
#pragma once

#include <eagle/data/detail/Buffer.h>
#include <eagle/reduction/detail/CpuTile.h>
#include <eagle/reduction/detail/GpuTile.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

template <class Reducer> class Levels {
public:
    using State = typename Reducer::State;

    Levels(const Device& device, std::size_t length, void* scratch = nullptr)
        : scratch_(static_cast<State*>(scratch)),
          tileHeight_(std::countr_zero(device.isCuda() ? gpuTile<Reducer> : cpuTile<Reducer>)) {
        for (std::size_t width = tilesIn(length); width > 1; width = tilesIn(width)) {
            starts_[top_ + 1] = starts_[top_] + width;
            ++top_;
        }
    }

    static Buffer allocate(const char* operation, const Device& device, std::size_t length) {
        const Levels levels(device, length);
        return Buffer::allocate(operation, device, levels.starts_[levels.top_], sizeof(State), false);
    }

    int top() const { return top_; }

    Level<State> operator[](int k) const {
        return {k > 0 ? scratch_ + starts_[k - 1] : nullptr, k < top_ ? scratch_ + starts_[k] : nullptr,
                k * tileHeight_};
    }

    /// There is at least one tile, since even no samples have a result.
    std::size_t tilesIn(std::size_t width) const { return width == 0 ? 1 : ((width - 1) >> tileHeight_) + 1; }

private:
    State* scratch_;
    int tileHeight_;
    int top_ = 0;
    std::size_t starts_[10] = {};  // enough for 2^63 samples in the smallest tiles
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
