// Columns as a kernel holds them: plain structs that load a packet's state, show it to the body, and store it.
// A GPU thread uses them with W = 1.
#pragma once

#include <aether/detail/PacketMemory.h>
#include <eagle/data/OwnRow.h>
#include <eagle/data/Table.h>

namespace eagle::detail::inline EAGLE_ABI {

using aether::detail::component;
using aether::detail::Component;
using aether::detail::componentCount;
using aether::detail::Packed;

/// The defaults of a view: state of type T that the body may or may not change, and that is not stored.
template <class T, bool Writable> struct View {
    using Element = T;
    template <int W> using State = Packed<T, W>;
    static constexpr bool writable = Writable;

    template <int W>
    EAGLE_INLINE stl::conditional_t<Writable, State<W>&, const State<W>&> argument(State<W>& state) const {
        return state;
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W>, const State<W>&) const {}
};

/// Component k of a Vec starts at `data + k * length`.
template <class T, bool Writable> struct ArrayView : View<T, Writable> {
    Component<T>* data;
    stl::size_t length;

    template <int W> EAGLE_INLINE Packed<T, W> load(PacketIndex<W> packet) const {
        if constexpr (aether::detail::isVec<T>) {
            Packed<T, W> state;
            EAGLE_UNROLL
            for (int k = 0; k < componentCount<T>; ++k) {
                state[k] = aether::detail::loadPacket(data + k * length, packet);
            }
            return state;
        } else {
            return aether::detail::loadPacket(data, packet);
        }
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W> packet, const Packed<T, W>& state) const {
        if constexpr (Writable) {
            EAGLE_UNROLL
            for (int k = 0; k < componentCount<T>; ++k) {
                aether::detail::storePacket(data + k * length, packet, component(state, k));
            }
        }
    }
};

/// Starts at one value for all samples, and is stored but never read.
template <class T> struct OutputView : ArrayView<T, true> {
    T start;

    template <int W> EAGLE_INLINE Packed<T, W> load(PacketIndex<W>) const {
        return aether::detail::broadcast<W>(start);
    }
};

template <class T> struct ScalarView : View<T, false> {
    const T* value;

    template <int W> EAGLE_INLINE Packed<T, W> load(PacketIndex<W>) const {
        return aether::detail::broadcast<W>(*value);
    }
};

// begin: local
template <class T> struct LocalView : View<T, true> {
    T start;

    template <int W> EAGLE_INLINE Packed<T, W> load(PacketIndex<W>) const {
        return aether::detail::broadcast<W>(start);
    }
};
// end: local

struct IndexView : View<stl::uint64_t, false> {
    stl::uint64_t firstSample;

    template <int W> EAGLE_INLINE Packed<stl::uint64_t, W> load(PacketIndex<W> packet) const {
        using aether::detail::fromLanes;
        packet = packet.shifted(firstSample);
        if (packet.full()) return packet.first() + fromLanes<stl::uint64_t, W>([](int lane) { return lane; });
        return fromLanes<stl::uint64_t, W>([&](int lane) { return packet.sample(lane); });
    }
};

/// A sample's state is its index. The padding of a packet repeats a sample's writes, which does no harm.
template <class T, bool Writable> struct RowView : View<stl::uint64_t, false> {
    using Element = T;
    static constexpr bool keepsMemory = Writable;

    RowSource<T> source;

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const { return IndexView{{}, 0}.load(packet); }

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const OwnRow<T, W, Writable> argument(const State<W>& samples) const {
        return {source, samples};
    }
};

struct Stateless {};

/// The defaults of a view that is the same for all samples.
template <class T> struct UniformView {
    using Element = T;
    template <int W> using State = Stateless;
    static constexpr bool writable = false;

    template <int W> EAGLE_INLINE Stateless load(PacketIndex<W>) const { return {}; }
    template <int W> EAGLE_INLINE void store(PacketIndex<W>, Stateless) const {}
};

template <class T> struct TableView : UniformView<T> {
    TableSource<T> source;

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const Table<T, W> argument(Stateless) const { return Table<T, W>(source); }
};

}  // namespace eagle::detail::inline EAGLE_ABI
