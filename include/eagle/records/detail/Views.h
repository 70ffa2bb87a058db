// A Records column and a stack, as a kernel holds them.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/records/RecordWriter.h>
#include <eagle/records/Stack.h>

namespace eagle::detail::inline EAGLE_ABI {

/// A sample's state is the tag of its next row.
template <class T> struct RecordsView {
    using Element = T;
    template <int W> using State = Vec<Packed<stl::uint32_t, W>, 2>;
    static constexpr bool writable = true;

    RecordStaging staging;
    stl::size_t length;

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        return {aether::convert<stl::uint32_t>(IndexView{{}, 0}.load(packet)), 0U};
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W> packet, const State<W>& tag) const {
        aether::detail::storePacket(staging.counts, packet, aether::convert<stl::uint64_t>(tag[1]));
    }

    EAGLE_INLINE static void markSpare(State<1>& tag) { tag[0] = RecordTag::nobody; }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const RecordWriter<T, W> argument(State<W>& tag) const { return {staging, tag}; }
};

/// A sample's state is the number of its stack, and that stack's size. It gets the stack of the lane that loads it, and
/// keeps that when it moves to another, since a scheduler moves samples only once there are no more to load.
template <class T> struct StackView {
    using Element = T;
    template <int W> using State = Vec<Packed<int, W>, 2>;
    static constexpr bool writable = true;
    static constexpr bool keepsMemory = true;

    StackSource<T> source;
    unsigned holders;  // how many of a CPU's threads have stacks
    CpuThread thread{};

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W>) const {
#ifdef __CUDA_ARCH__
        const auto first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
#else
        const auto first = static_cast<int>(thread.number() % holders * mostLanesOfThread);
#endif
        return {first + aether::detail::fromLanes<int, W>([](int lane) { return lane; }), 0};
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W>, const State<W>&) const {}

    EAGLE_INLINE static void seat(State<1>& stack, int lane) { stack[0] += lane; }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const Stack<T, W> argument(State<W>& stack) const { return {source, stack}; }
};

}  // namespace eagle::detail::inline EAGLE_ABI
