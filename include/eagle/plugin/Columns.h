// The kinds of column that a plugin declares: first their slots, and then the functions that declare them. T is a
// number, or a Vec of them.
#pragma once

#include <eagle/data/GridField.h>
#include <eagle/plugin/detail/Declared.h>
#include <eagle/random/detail/RandomView.h>
#include <eagle/random/detail/TallyView.h>
#include <eagle/records/detail/Views.h>

namespace eagle::plugin {
namespace detail {

template <class T> struct OutputView : core::ArrayView<T, true> {
    bool goesOn;

    template <int W> EAGLE_INLINE aether::detail::Packed<T, W> load(aether::PacketIndex<W> samples) const {
        if (goesOn) return core::ArrayView<T, true>::load(samples);
        return aether::detail::broadcast<W>(T{});
    }
};

template <class T> struct OutputSlot : EagleOutputSlot {
    EAGLE_INLINE OutputView<T> view(unsigned /*thread*/) const {
        return {{{}, static_cast<Component<T>*>(array.data), array.stride}, goesOn != 0};
    }
};

/// A copy of one value in each sample's state. It is read with the sample, since on a GPU an earlier kernel may still
/// be writing it when this one starts.
template <class T, bool Writable> struct CopiedView : core::View<T, Writable> {
    EAGLE_INLINE CopiedView(const T* address, const T& value) : address_(address), value_(value) {}

    template <int W> EAGLE_INLINE core::Packed<T, W> load(PacketIndex<W>) const {
        T chosen = value_;
        if (address_ != nullptr) chosen = *address_;
        return aether::detail::broadcast<W>(chosen);
    }

private:
    const T* address_;
    T value_;
};

#ifdef __CUDACC__
/// From a copy in registers, nvcc works out what is constant only once for a burst of steps.
template <class T> using ParameterView = CopiedView<T, false>;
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

template <class T, class View> struct ValueSlot : EagleParameterSlot {
    T value;

    EAGLE_INLINE View view(unsigned /*thread*/) const { return {static_cast<const T*>(address), value}; }
};

EAGLE_INLINE core::FaultOrigin originOf(const EagleTableSlot& slot) {
    return {{slot.faultTaken, static_cast<core::Fault*>(slot.fault)}, slot.label, static_cast<int>(slot.column)};
}

template <class T> struct TableSlot : EagleTableSlot {
    EAGLE_INLINE core::TableView<T> view(unsigned /*thread*/) const {
        return {{}, {static_cast<const Component<T>*>(data), length, originOf(*this)}};
    }
};

template <class T, bool Writable> struct RowSlot : EagleRowSlot {
    EAGLE_INLINE core::RowView<T, Writable> view(unsigned /*thread*/) const {
        return {{}, {static_cast<T*>(const_cast<void*>(table.data)), table.length, stride, originOf(table)}};
    }
};

template <class T> struct RecordsSlot : EagleRecordsSlot {
    EAGLE_INLINE core::RecordsView<T> view(unsigned thread) const { return {{*this, {thread}}, 0}; }
};

template <class T> struct StackSlot : EagleStackSlot {
    EAGLE_INLINE core::StackView<T> view(unsigned thread) const {
        return {{static_cast<T*>(const_cast<void*>(table.data)), table.length, originOf(table)},
                static_cast<unsigned>(holders),
                {thread}};
    }
};

struct IndexSlot : EagleIndexSlot {
    EAGLE_INLINE core::IndexView view(unsigned /*thread*/) const { return {{}, firstSample}; }
};

template <class T, Generator G = Generator::Philox> struct RandomSlot : EagleRandomSlot {
    EAGLE_INLINE core::RandomView<T, G> view(unsigned /*thread*/) const {
        return core::randomView<T, G>(static_cast<const core::RandomSeed*>(seed), draws, shifts);
    }
};

template <class T> struct RandomSlot<T, Generator::Sobol> : EagleSobolSlot {
    EAGLE_INLINE core::RandomView<T, Generator::Sobol> view(unsigned /*thread*/) const {
        return core::randomView<T, Generator::Sobol>(
            static_cast<const core::RandomSeed*>(streams.seed), streams.draws, streams.shifts,
            {static_cast<const stl::uint32_t*>(table.data), table.length, originOf(table)});
    }
};

template <class T, Generator G> struct DeclaredRandom : Declared<Role::Random, T, RandomSlot<T, G>> {
    EAGLE_HD constexpr explicit DeclaredRandom(const char* column)
        : Declared<Role::Random, T, RandomSlot<T, G>>{column, false, {}, static_cast<stl::uint64_t>(G)} {}

    EAGLE_HD static constexpr void addTo(Signature& signature) {
        signature.add(Role::Random, core::numberTypeOf<T>(), static_cast<int>(G));
    }
};

struct TallySlot : EagleTallySlot, EagleAxesSlot {
    EAGLE_INLINE core::TallyView view(unsigned thread) const {
        core::TallyCells cells{static_cast<unsigned long long*>(low), static_cast<unsigned long long*>(high),
                               static_cast<core::HeldSum*>(held), heldEach, holders};
        cells.held = cells.cacheOf(thread);
        return {{}, {bins, places, tinyPlaces, perUnit}, cells, firstSample, axes};
    }
};

}  // namespace detail

/// The sample's own value, to read and write.
template <class T> EAGLE_HD constexpr auto state(const char* name) {
    return detail::Declared<Role::State, T, detail::ArraySlot<T, true>>{name};
}

/// The sample's own value, read-only.
template <class T> EAGLE_HD constexpr auto input(const char* name) {
    return detail::Declared<Role::Input, T, detail::ArraySlot<T, false>>{name};
}

/// The sample's own value, which starts at zero in each call.
template <class T> EAGLE_HD constexpr auto output(const char* name) {
    return detail::Declared<Role::Output, T, detail::OutputSlot<T>>{name};
}

/// One read-only value for all samples.
template <class T> EAGLE_HD constexpr auto parameter(const char* name) {
    return detail::Declared<Role::Parameter, T, detail::ValueSlot<T, detail::ParameterView<T>>>{name};
}

/// The same with a default, so that it needs no binding.
template <class T> EAGLE_HD constexpr auto parameter(const char* name, const detail::Default<T>& defaultValue) {
    return detail::Declared<Role::Parameter, T, detail::ValueSlot<T, detail::ParameterView<T>>>{name, true,
                                                                                                defaultValue};
}

// begin: local
/// A variable of the sample's own that starts at the value that is bound, with no memory behind it.
template <class T> EAGLE_HD constexpr auto local(const char* name) {
    return detail::Declared<Role::Local, T, detail::ValueSlot<T, detail::CopiedView<T, true>>>{name};
}
// end: local

/// A read-only array to index with `at`.
template <class T> EAGLE_HD constexpr auto table(const char* name) {
    return detail::Declared<Role::Table, T, detail::TableSlot<T>>{name};
}

/// The sample's index in the whole ensemble.
template <class T = stl::uint64_t> EAGLE_HD constexpr auto index(const char* name) {
    static_assert(stl::is_same_v<T, stl::uint64_t>, "a sample's index is a std::uint64_t");
    return detail::Declared<Role::Index, T, detail::IndexSlot>{name};
}

/// The sample's random stream, with variates of type T. The generator says whether it takes a Random, a XoshiroRandom
/// or a Sobol. `eagle run` can give only a Random.
template <class T = double, Generator G = Generator::Philox> EAGLE_HD constexpr auto random(const char* name) {
    static_assert(stl::is_same_v<T, float> || stl::is_same_v<T, double>, "variates are float or double");
    return detail::DeclaredRandom<T, G>(name);
}

/// Bins to add into. It takes a Tally with that many bins, whose axes are its own. The options are those of the Tally
/// that `eagle run` makes for it, which has no axes.
template <class T = double>
EAGLE_HD constexpr auto tally(const char* name, stl::uint64_t bins, const TallyOptions& options = {}) {
    static_assert(stl::is_same_v<T, double>, "a tally's totals are doubles");
    return detail::Declared<Role::Tally, T, detail::TallySlot>{name, false, 0, bins, options};
}

/// The sample's own `Length` numbers, which stay in memory, to index with `at` and `set`.
template <class T, int Length> EAGLE_HD constexpr auto row(const char* name) {
    return detail::Declared<Role::Row, T, detail::RowSlot<T, true>, Length>{name};
}

/// The same, read-only.
template <class T, int Length> EAGLE_HD constexpr auto inputRow(const char* name) {
    return detail::Declared<Role::InputRow, T, detail::RowSlot<T, false>, Length>{name};
}

/// Rows to append. `fields` is for traced code; docs/plugin-format.md explains it.
template <class T> EAGLE_HD constexpr auto records(const char* name, const char* fields = nullptr) {
    return detail::Declared<Role::Records, T, detail::RecordsSlot<T>>{name, false, {}, 0, {}, fields};
}

/// A stack for each sample, of this depth unless the caller binds another.
template <class T> EAGLE_HD constexpr auto stack(const char* name, stl::uint64_t depth) {
    return detail::Declared<Role::Stack, T, detail::StackSlot<T>>{name, false, {}, depth};
}

/// Not a column, but a second body that makes each sample's starting state. It takes the sample's index, a random
/// stream, and then the state, input, row, parameter and table columns in their order. It may write the inputs and
/// input rows too.
template <class Body> EAGLE_HD constexpr detail::Starter<Body> start() { return {}; }

}  // namespace eagle::plugin
