// Which lanes take part in a draw or a deposit.
#pragma once

#include <aether/RepeatUntil.h>
#include <aether/SampleIndex.h>
#include <eagle/core/Config.h>

namespace eagle::detail::inline EAGLE_ABI {

template <int W, class Mask> EAGLE_INLINE aether::detail::Packed<bool, W> takingPart(const Mask& mask) {
    static_assert(stl::is_same_v<aether::detail::Element<Mask>, bool>,
                  "the last argument of a draw or a deposit is a mask, such as x < 1 or flag != 0. A draw has no "
                  "parameters: write mean + sigma * random.normal(), or random.exponential() / rate");
    return mask && (W == 1 || PacketIndex<W>(0, ~aether::detail::IdleLanes::now()).mask());
}

}  // namespace eagle::detail::inline EAGLE_ABI
