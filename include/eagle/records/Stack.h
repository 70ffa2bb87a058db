// What a body sees of a stack(depth) column.
#pragma once

#include <eagle/data/detail/Fault.h>
#include <eagle/data/detail/Lanes.h>

namespace eagle::detail {

/// Stack k starts at `data + k * depth`.
template <class T> struct StackSource {
    T* data;
    stl::size_t depth;
    FaultOrigin origin;
};

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// What a body sees of a `stack` column: where its sample puts work aside. W is the number of samples that the body
/// sees at once.
///
/// To push onto a full stack, or to pop from an empty one, is reported as an error once the call has finished. The
/// stack then stays empty, so that a history which would never end does.
template <class T, int W = 1> class Stack {
    using Integers = aether::detail::Packed<int, W>;
    using Kind = detail::Fault::Kind;

public:
    /// The type of a value, as the body sees it.
    using value_type = aether::detail::Packed<T, W>;

    /// The library makes a stack for the body. `state` holds the number of each lane's stack, and its size.
    EAGLE_INLINE Stack(const detail::StackSource<T>& source, Vec<Integers, 2>& state)
        : source_(&source), state_(&state) {}

    /// The number of values, as an int.
    EAGLE_INLINE Integers size() const { return aether::max(sizes(), 0); }
    /// Whether there are no values.
    EAGLE_INLINE auto empty() const { return sizes() <= 0; }

    /// Puts a value on top where `mask` holds.
    template <class Value, class Mask = bool> EAGLE_INLINE void push(const Value& value, Mask mask = true) const {
        const auto lanes = admitted(mask, static_cast<int>(source_->depth), Kind::StackFull);
        detail::forLanes(lanes, [&](int lane) { aboveTop(lane) = detail::laneAs<T>(value, lane); });
        sizes() += aether::convert<int>(lanes);
    }

    /// Takes the top value off where `mask` holds, and gives zero elsewhere.
    template <class Mask = bool> EAGLE_INLINE value_type pop(Mask mask = true) const {
        const auto lanes = admitted(mask, 0, Kind::StackEmpty);
        sizes() -= aether::convert<int>(lanes);
        auto values = aether::detail::broadcast<W>(T{});
        detail::forLanes(lanes, [&](int lane) { aether::detail::setLane(values, lane, aboveTop(lane)); });
        return values;
    }

private:
    static constexpr int spoilt = -1;

    EAGLE_INLINE Integers& sizes() const { return (*state_)[1]; }

    EAGLE_INLINE T& aboveTop(int lane) const {
        using aether::detail::getLane;
        return source_->data[getLane((*state_)[0], lane) * source_->depth + getLane(sizes(), lane)];
    }

    /// The lanes that may go ahead. Those whose size is `limit` may not.
    template <class Mask> EAGLE_INLINE auto admitted(const Mask& mask, int limit, Kind fault) const {
        const auto lanes = detail::takingPart<W>(mask);
        if (const auto refused = lanes && sizes() == limit; aether::any(refused)) [[unlikely]] {
            source_->origin.raise(fault, 0, source_->depth);
            sizes() = aether::select(refused, Integers(spoilt), sizes());
        }
        return lanes && sizes() != spoilt;
    }

    // These are no references, so that a pass of repeatUntil can hold a copy.
    const detail::StackSource<T>* source_;
    Vec<Integers, 2>* state_;
};

}  // namespace eagle::inline EAGLE_ABI
