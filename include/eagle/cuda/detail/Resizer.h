// The arithmetic of resizing one kernel, free of CUDA.
#pragma once

#include <eagle/cuda/Blocks.h>
#include <eagle/cuda/Sizing.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

namespace eagle::cuda::detail {

struct RecordedShape {
    Blocks blocks;  // along x
    bool oneDimensional = true;
    unsigned cluster = 1;  // the grid must stay a multiple of this
};

/// What a logical size makes of a kernel. A grid of 0 means that it does not run.
struct Resized {
    Blocks blocks;
    std::optional<std::int64_t> count;

    bool operator==(const Resized&) const = default;
};

class Resizer {
public:
    static std::optional<std::size_t> countIndexOf(const Sizing& sizing) { return sizing.countIndex_; }

    /// `count` is the recorded value of the count argument, if the sizing names one.
    Resizer(const Sizing& sizing, RecordedShape recorded, std::optional<std::int64_t> count, int multiprocessors)
        : shape_(recorded.oneDimensional ? sizing.shape_ : Shape::Fixed),
          samplesPerBlock_(shape_ == Shape::PerBlock ? sizing.samplesPerBlock_ : recorded.blocks.block),
          recorded_(recorded),
          count_(count),
          multiprocessors_(multiprocessors) {}

    /// The most samples that the kernel covers; nothing if it is not resizable.
    std::optional<std::int64_t> capacity() const {
        if (count_ || shape_ == Shape::Fixed) return count_;
        constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
        return samplesPerBlock_ > most / recorded_.blocks.grid ? most : samplesPerBlock_ * recorded_.blocks.grid;
    }

    Resized operator()(std::int64_t size) const {
        const std::optional<std::int64_t> limit = capacity();
        if (!limit) return {recorded_.blocks, {}};
        const std::int64_t n = std::min(size, *limit);
        return {n == 0 ? Blocks{} : blocksFor(n), count_ ? std::optional(n) : std::nullopt};
    }

private:
    using Shape = Sizing::Shape;

    std::int64_t wholeClusters(std::int64_t grid) const {
        return ceilDivide(grid, recorded_.cluster) * recorded_.cluster;
    }

    Blocks blocksFor(std::int64_t n) const {
        const auto [grid, block] = recorded_.blocks;
        const std::int64_t threads = std::int64_t{grid} * block;
        if (shape_ == Shape::Fixed) return recorded_.blocks;
        if (shape_ == Shape::Computed && n <= threads) {
            const Blocks chosen = fillGpu(n, block, multiprocessors_);
            const std::int64_t blocks = wholeClusters(chosen.grid);
            // A kernel with no bounds check may rely on getting no more threads than it was recorded with.
            if (blocks * chosen.block <= threads) return {static_cast<unsigned>(blocks), chosen.block};
        }
        const std::int64_t needed = std::min<std::int64_t>(grid, ceilDivide(n, samplesPerBlock_));
        return {static_cast<unsigned>(wholeClusters(needed)), block};
    }

    Shape shape_;
    std::int64_t samplesPerBlock_;
    RecordedShape recorded_;
    std::optional<std::int64_t> count_;
    int multiprocessors_;
};

}  // namespace eagle::cuda::detail
