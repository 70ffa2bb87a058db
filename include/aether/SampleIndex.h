// Which sample, or which packet of samples, a host body is working on.
#pragma once

#include <aether/detail/Packed.h>

namespace aether {

/// A sample's place in its launch. It converts to an integer, so `x[i]` works.
class SampleIndex {
public:
    /// Stands for the sample of this number, counted from 0.
    EAGLE_HD constexpr SampleIndex(stl::size_t global) : global_(global) {}
    /// The sample's number.
    EAGLE_HD constexpr stl::size_t global() const { return global_; }
    /// Converts to the sample's number.
    EAGLE_HD constexpr operator stl::size_t() const { return global_; }

private:
    stl::size_t global_;
};

/// The sample's number, as another type.
template <class To> EAGLE_INLINE To convert(SampleIndex index) { return static_cast<To>(index.global()); }

inline namespace EAGLE_ABI {

/// W consecutive samples, of which at least one is active.
template <int W> class PacketIndex {
public:
    /// The number of lanes.
    static constexpr int width = W;

    /// Bit k of `activeBits` stands for sample `first + k`.
    EAGLE_HD constexpr PacketIndex(stl::size_t first, unsigned activeBits) : first_(first), active_(activeBits) {}

    /// The sample of lane 0.
    EAGLE_HD constexpr stl::size_t first() const { return first_; }
    /// Whether this lane has a sample of its own to work on.
    EAGLE_HD constexpr bool active(int lane) const { return (active_ >> lane & 1U) != 0; }
    /// Whether every lane is active.
    EAGLE_HD constexpr bool full() const { return active_ == detail::allLanes<W>; }

    /// The active lanes, as a PacketMask; as a bool when W is 1.
    EAGLE_INLINE auto mask() const {
        return (detail::fromLanes<unsigned, W>([](int lane) { return 1U << lane; }) & active_) != 0U;
    }

    /// The sample that a lane works on. An inactive lane copies the first active one.
    EAGLE_INLINE stl::size_t sample(int lane) const {
#ifdef __CUDA_ARCH__
        return first_ + (active(lane) ? lane : __ffs(active_) - 1);
#else
        return first_ + (active(lane) ? lane : __builtin_ctz(active_));
#endif
    }

    /// The same lanes, that many samples further on.
    EAGLE_HD constexpr PacketIndex shifted(stl::size_t samples) const { return {first_ + samples, active_}; }

private:
    stl::size_t first_;
    unsigned active_;
};

}  // namespace EAGLE_ABI
}  // namespace aether
