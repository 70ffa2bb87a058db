// Inside a plugin: each kind of slot, and the view that it becomes. `AtStart` is what the starting body gets of it.
#pragma once

#include <eagle/plugin/detail/Abi.h>
#include <eagle/random/detail/RandomView.h>
#include <eagle/random/detail/TallyView.h>

namespace eagle::plugin::detail {

namespace core = eagle::detail;
using aether::detail::Component;

template <class... Types> struct List {};
template <class... A, class... B> EAGLE_HD List<A..., B...> operator+(List<A...>, List<B...>);

template <class T, bool Writable> struct ArraySlot : EagleArraySlot {
    using AtStart = List<ArraySlot<T, true>>;

    EAGLE_INLINE core::ArrayView<T, Writable> view(unsigned /*thread*/) const {
        return {{}, static_cast<Component<T>*>(data), stride};
    }
};

template <class T> struct OutputView : core::ArrayView<T, true> {
    bool goesOn;

    template <int W> EAGLE_INLINE aether::detail::Packed<T, W> load(aether::PacketIndex<W> samples) const {
        if (goesOn) return core::ArrayView<T, true>::load(samples);
        return aether::detail::broadcast<W>(T{});
    }
};

template <class T> struct OutputSlot : EagleOutputSlot {
    using AtStart = List<>;

    EAGLE_INLINE OutputView<T> view(unsigned /*thread*/) const {
        return {{{}, static_cast<Component<T>*>(array.data), array.stride}, goesOn != 0};
    }
};

#ifdef __CUDACC__

/// A copy in each sample's registers, from which nvcc works out what is constant only once for a burst of steps. It is
/// read with the sample, since an earlier kernel may still be writing it when this one starts.
template <class T> struct ParameterView : core::View<T, false> {
    EAGLE_INLINE ParameterView(const T* address, const T& value) : address_(address), value_(value) {}

    EAGLE_INLINE T load(PacketIndex<1>) const {
        T chosen = value_;
        if (address_ != nullptr) chosen = *address_;
        return chosen;
    }

private:
    const T* address_;
    T value_;
};

#else

/// One value for all packets, so that what follows from it, such as dt / 6, is worked out once for them all.
template <class T> struct ParameterView : core::UniformView<T> {
    ParameterView(const T* address, const T& value) : value_(address != nullptr ? *address : value) {}

    // NOLINTNEXTLINE(readability-const-return-type): only a const temporary binds to a body's auto&
    template <int W> EAGLE_INLINE const core::Packed<T, W> argument(core::Stateless) const {
        return aether::detail::broadcast<W>(value_);
    }

private:
    T value_;
};

#endif

template <class T> struct ParameterSlot : EagleParameterSlot {
    using AtStart = List<ParameterSlot>;

    T value;

    EAGLE_INLINE ParameterView<T> view(unsigned /*thread*/) const { return {static_cast<const T*>(address), value}; }
};

template <class T> struct TableSlot : EagleTableSlot {
    using AtStart = List<TableSlot>;

    EAGLE_INLINE core::TableView<T> view(unsigned /*thread*/) const {
        const core::FaultSlot faults{faultTaken, static_cast<core::Fault*>(fault)};
        return {{}, {static_cast<const Component<T>*>(data), length, faults, label, static_cast<int>(column)}};
    }
};

struct IndexSlot : EagleIndexSlot {
    using AtStart = List<>;

    EAGLE_INLINE core::IndexView view(unsigned /*thread*/) const { return {{}, firstSample}; }
};

template <class T> struct RandomSlot : EagleRandomSlot {
    using AtStart = List<>;

    EAGLE_INLINE core::RandomView<T> view(unsigned /*thread*/) const {
        return {static_cast<const core::RandomSeed*>(seed), draws, shifts, 0};
    }
};

struct TallySlot : EagleTallySlot {
    using AtStart = List<>;

    EAGLE_INLINE core::TallyView view(unsigned thread) const {
        core::TallyCells cells{static_cast<unsigned long long*>(low), static_cast<unsigned long long*>(high),
                               static_cast<core::HeldSum*>(held), heldEach, holders};
        cells.held = cells.cacheOf(thread);
        return {{}, {bins, places, tinyPlaces, perUnit}, cells, firstSample};
    }
};

template <class Slot> using ViewOf = decltype(stl::declval<const Slot&>().view(0));

}  // namespace eagle::plugin::detail
