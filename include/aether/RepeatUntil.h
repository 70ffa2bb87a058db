// A loop inside a body, in which each sample makes its own number of passes.
#pragma once

#include <aether/Vec.h>
#include <aether/detail/KeepsWrites.h>

namespace aether::detail::inline EAGLE_ABI {

/// The lanes of this thread that only go through the motions of a call, such as a pass of a repeatUntil that they have
/// finished. Whatever has effects beyond that call's state, such as a random draw or a fault, must leave them out.
class IdleLanes {
public:
    IdleLanes() = default;
    IdleLanes(const IdleLanes&) = delete;
    IdleLanes& operator=(const IdleLanes&) = delete;

#ifdef __CUDA_ARCH__
    EAGLE_INLINE void set(unsigned) const {}
    EAGLE_INLINE static unsigned now() { return 0; }
#else
    EAGLE_INLINE ~IdleLanes() { current() = outer_; }
    EAGLE_INLINE void set(unsigned lanes) const { current() = outer_ | lanes; }
    EAGLE_INLINE static unsigned now() { return current(); }

private:
#if defined(__PIC__) && !defined(__PIE__)
    // In a shared library, finding a thread's variable is a call. This way it is made outside a body's loop.
    [[gnu::const, gnu::noinline]]
#endif
    static unsigned& current() noexcept {
        static thread_local unsigned lanes = 0;
        return lanes;
    }

    unsigned outer_ = current();
#endif
};

/// A pass works on the caller's own variables, which generated code reaches through a capture. `input` is each lane's
/// state before its latest pass, and `result` after it. A finished lane only ever repeats its last pass, to no effect,
/// so it makes no table lookup that it would not have made alone.
template <class Mask, class Pass, class... State>
EAGLE_INLINE Mask repeatLanes(stl::int64_t maxPasses, Pass& pass, State&... state, State... input, State... result) {
    Mask done = false;
    const IdleLanes idle;
    for (stl::int64_t count = 0; count < maxPasses && !aether::all(done); ++count) {
        idle.set(laneBits(done));
        ((state = input), ...);
        const Mask ended = pass(state...);
        ((result = select(done, result, state)), ...);
        done = done || ended;
        ((input = select(done, input, state)), ...);
    }
    ((state = result), ...);
    return done;
}

/// repeatUntil for generated code, whose passes are known to change only the variables that are listed.
template <class Pass, class... State>
EAGLE_INLINE auto repeatListed(stl::int64_t maxPasses, Pass pass, State&... state) {
    using Ended = stl::remove_cvref_t<decltype(pass(state...))>;
    if constexpr (IsPacket<Ended>) {
        static_assert(
            (IsPacket<Plain<Component<State>>> && ...),
            "each sample needs its own copy of repeatUntil's state: start a counter or a sum with "
            "eagle::like(x, 0), not with a plain number. Capture a random stream or a tally with [=] instead");
        return repeatLanes<PacketMask<Ended::width>, Pass, State...>(maxPasses, pass, state..., state..., state...);
    } else {
        for (stl::int64_t count = 0; count < maxPasses; ++count) {
            if (pass(state...)) return true;
        }
        return false;
    }
}

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

/// Calls `pass(state...)` until it returns true, at most `maxPasses` times, and returns whether it did. A sample's
/// state stays as its last pass left it. Nothing else could be held still, so a pass over packets captures by value.
/// Write `[=]`, or `[=, this]` for the body's members; a capture by reference does not compile there. To spare a large
/// object its copy, capture a pointer to it as const.
template <class Pass, class... State>
EAGLE_INLINE auto repeatUntil(stl::int64_t maxPasses, Pass pass, State&... state) {
    static_assert(detail::keepsWrites<Pass, State&...>,
                  "repeatUntil's pass takes its state by value, so its writes would be lost. Declare each parameter as "
                  "a reference: auto&");
    // A reference is the one member that costs a closure its standard layout. So streams and tables hold pointers.
    static_assert(!detail::IsPacket<stl::remove_cvref_t<decltype(pass(state...))>> || stl::is_standard_layout_v<Pass>,
                  "repeatUntil's pass captures by reference, and what it changed in that way would run on after its "
                  "sample is done. Capture with [=], or [=, this] for the body's members, which also serves streams, "
                  "tallies and tables. List each variable that the pass changes after it, and take it as auto&");
    return detail::repeatListed(maxPasses, static_cast<Pass&&>(pass), state...);
}

}  // namespace aether::inline EAGLE_ABI
