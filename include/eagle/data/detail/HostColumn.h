// A HostArray as one side of a copy.
#pragma once

#include <eagle/data/Columns.h>

namespace eagle::detail {

template <class T, bool Writes> struct HostColumn {
    HostArray<T> array;
};

inline namespace EAGLE_ABI {

/// Unlike an Array's, a HostArray's Vecs lie whole. It is either read or written, never both.
template <class T, bool Writes> struct HostView : View<T, Writes> {
    T* data;
    std::size_t length;

    template <int W> EAGLE_INLINE Packed<T, W> load([[maybe_unused]] PacketIndex<W> packet) const {
        if constexpr (Writes) {
            return {};
        } else {
            return aether::detail::loadPacket(data, packet);
        }
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W> packet, const Packed<T, W>& state) const {
        if constexpr (Writes) aether::detail::storePacket(data, packet, state);
    }
};

template <class T, bool Writes> HostView<T, Writes> viewOf(Binder& binder, const HostColumn<T, Writes>& column) {
    const Buffer& buffer = Handles::buffer(column.array);
    binder.perSample(buffer, Writes, sizeof(T));
    return {{}, static_cast<T*>(buffer.memory.get()), buffer.length};
}

}  // namespace EAGLE_ABI
}  // namespace eagle::detail
