// Which lanes take part in an effect, such as a draw or a deposit, and how it goes through them.
#pragma once

#include <aether/RepeatUntil.h>
#include <aether/SampleIndex.h>
#include <eagle/core/Config.h>

#if !defined(__CUDACC_RTC__) && !defined(EAGLE_DEPLOYED)
#include <omp.h>
#endif

namespace eagle::detail::inline EAGLE_ABI {

/// The most samples that a CPU thread holds at once.
inline constexpr int mostLanesOfThread = 64;

template <int W, class Mask> EAGLE_INLINE aether::detail::Packed<bool, W> takingPart(const Mask& mask) {
    static_assert(
        stl::is_same_v<aether::detail::Element<Mask>, bool>,
        "the last argument of a draw, a deposit or the like is a mask, such as x < 1 or flag != 0. A normal or "
        "an exponential draw has no parameters: write mean + sigma * random.normal(), or random.exponential() / rate");
    return mask && (W == 1 || PacketIndex<W>(0, ~aether::detail::IdleLanes::now()).mask());
}

/// While it lives, the other lanes of a packet have no effects and raise no faults.
template <class Mask> class OnlyLanes {
public:
    EAGLE_INLINE explicit OnlyLanes(const Mask& lanes) { idle_.set(aether::detail::laneBits(!lanes)); }

private:
    aether::detail::IdleLanes idle_;
};

template <> class OnlyLanes<bool> {
public:
    EAGLE_INLINE explicit OnlyLanes(bool /*lanes*/) {}
};

/// Calls `visit(lane)` for each lane of the mask, from the lowest.
template <class Mask, class Visit> EAGLE_INLINE void forLanes(const Mask& mask, const Visit& visit) {
    if constexpr (aether::detail::IsPacket<Mask>) {
#ifndef __CUDA_ARCH__
        for (unsigned rest = aether::detail::laneBits(mask); rest != 0; rest &= rest - 1) visit(__builtin_ctz(rest));
#endif
    } else {
        if (mask) visit(0);
    }
}

/// One lane's value, as it is to be stored.
template <class T, class Value> EAGLE_INLINE T laneAs(const Value& value, int lane) {
    using aether::detail::Component;
    const auto own = aether::detail::getLane(value, lane);
    static_assert(!stl::is_integral_v<Component<T>> || !stl::is_floating_point_v<Component<decltype(own)>>,
                  "this column holds integers, so a real number would lose its fraction: use eagle::convert");
    T stored{};
    stored = own;
    return stored;
}

/// The number of the CPU thread that is running a job.
struct CpuThread {
    unsigned known = 0;  // a plugin has no OpenMP, so each of its threads makes a job of its own

    EAGLE_HD unsigned number() const {
#if defined(__CUDA_ARCH__) || defined(EAGLE_DEPLOYED)
        return known;
#else
        return omp_get_thread_num();
#endif
    }
};

}  // namespace eagle::detail::inline EAGLE_ABI
