// How a node's kernels follow Launcher::setLogicalSize.
#pragma once

#include <eagle/core/Error.h>

#include <cstdint>
#include <optional>

namespace eagle::cuda {
namespace detail {
class Resizer;
}

/// How all the kernels of a node follow Launcher::setLogicalSize. A node with one kernel is perThread by default.
///
/// Only a kernel with a one-dimensional grid and block changes shape, by whole clusters, and it never gets more threads
/// than it was recorded with. Other shapes, copies and host nodes stay as they are.
class Sizing {
public:
    /// Keeps the block, and runs min(recorded grid, ceil(n / block)) blocks: the size rounds up to whole blocks. The
    /// kernel's capacity is its grid times its block.
    static Sizing perThread() { return Sizing(Shape::PerThread); }

    /// As perThread, and the kernel's argument `index` (from 0) becomes n too, so the size is exact. The kernel's
    /// capacity is the argument's recorded value.
    static Sizing countArgument(int index) { return perThread().withCountArgument(index); }

    /// Leaves the node as it was recorded.
    static Sizing fixed() { return Sizing(Shape::Fixed); }

    /// Keeps the block, and runs min(recorded grid, ceil(n / samples)) blocks. The kernel's capacity is its grid times
    /// `samples`. A kernel that uses several threads a sample needs this, with withCountArgument. Throws if `samples`
    /// is below 1.
    static Sizing samplesPerBlock(std::int64_t samples) {
        if (samples < 1) eagle::detail::fail("Sizing::samplesPerBlock", "needs at least 1 sample, not ", samples);
        Sizing sizing(Shape::PerBlock);
        sizing.samplesPerBlock_ = samples;
        return sizing;
    }

    /// Takes grid and block from computeBlocks, within the recorded block and number of threads, which is the kernel's
    /// capacity. It is for kernels that work with any block size.
    static Sizing computedBlocks() { return Sizing(Shape::Computed); }

    /// The same rule for the shape, and argument `index`, a 32- or 64-bit integer, becomes min(n, its recorded value).
    /// Throws if `index` is negative. The argument's type is checked when the Sizing is given to a node.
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
