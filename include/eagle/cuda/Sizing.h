// How a node's kernels follow Launcher::setLogicalSize.
#pragma once

#include <eagle/core/Error.h>

#include <cstdint>
#include <optional>

namespace eagle::cuda {
namespace detail {
class Resizer;
}

/// Only a kernel with a one-dimensional grid and block changes shape, and it never gets more threads than it was
/// recorded with.
class Sizing {
public:
    /// Keeps the block, and runs min(recorded grid, ceil(n / block)) blocks: the size rounds up to whole blocks.
    static Sizing perThread() { return Sizing(Shape::PerThread); }

    /// As perThread, and the kernel's argument `index` (from 0) becomes n too, so the size is exact.
    static Sizing countArgument(int index) { return perThread().withCountArgument(index); }

    /// Leaves the node as it was recorded.
    static Sizing fixed() { return Sizing(Shape::Fixed); }

    /// Keeps the block, and runs min(recorded grid, ceil(n / samples)) blocks.
    static Sizing samplesPerBlock(std::int64_t samples) {
        if (samples < 1) eagle::detail::fail("Sizing::samplesPerBlock", "needs at least 1 sample, not ", samples);
        Sizing sizing(Shape::PerBlock);
        sizing.samplesPerBlock_ = samples;
        return sizing;
    }

    /// Takes grid and block from computeBlocks, up to the recorded block. For kernels that work with any block size.
    static Sizing computedBlocks() { return Sizing(Shape::Computed); }

    /// The same rule for the shape, and argument `index`, a 32- or 64-bit integer, becomes min(n, its recorded value).
    [[nodiscard]] Sizing withCountArgument(int index) const {
        if (index < 0) eagle::detail::fail("Sizing::countArgument", "the argument's index is negative: ", index);
        Sizing sizing = *this;
        sizing.countIndex_ = index;
        return sizing;
    }

private:
    friend class detail::Resizer;

    enum class Shape : std::uint8_t { Fixed, PerThread, PerBlock, Computed };

    explicit Sizing(Shape shape) : shape_(shape) {}

    Shape shape_;
    std::int64_t samplesPerBlock_ = 0;
    std::optional<std::size_t> countIndex_;
};

}  // namespace eagle::cuda
