// The kinds of column that a plugin declares. T is a number, or a Vec of them.
#pragma once

#include <eagle/plugin/detail/Limits.h>
#include <eagle/plugin/detail/Signature.h>
#include <eagle/plugin/detail/Slots.h>
#include <eagle/random/TallyOptions.h>

namespace eagle::plugin {
namespace detail {

template <Role R, class T, class Slot> struct Declared {
    static_assert(core::HasNumberType<Component<T>> && !stl::is_const_v<T>,
                  "a plugin's columns hold bool, an integer, float or double, or a Vec of them");
    using Value = T;
    using Slots = List<Slot>;
    using StartSlots = typename Slot::AtStart;
    using Starters = List<>;
    static constexpr Role role = R;
    static constexpr NumberType type = core::numberTypeOf<Component<T>>();
    static constexpr int components = aether::detail::isVec<T> ? aether::detail::componentCount<T> : 0;
    static_assert(components <= maxComponents,
                  "a plugin's Vec has at most 1,024 components: split it into several columns");

    EAGLE_HD static constexpr void addTo(Signature& signature) { signature.add(role, type, components); }

    const char* name;
    bool hasDefault = false;
    T defaultValue{};
    stl::uint64_t bins = 0;
    TallyOptions tally{};
};

template <class Body> struct Starter {
    using Slots = List<>;
    using StartSlots = List<>;
    using Starters = List<Body>;

    EAGLE_HD static constexpr void addTo(Signature&) {}
};

EAGLE_HD void theDefaultDoesNotFitTheParametersType();

/// A constant that the integer type T holds exactly.
template <class T> struct Whole {
    template <class Number> consteval Whole(Number given) : value(static_cast<T>(given)) {
        if (static_cast<Number>(value) != given || (value > 0) != (given > 0)) theDefaultDoesNotFitTheParametersType();
    }

    EAGLE_HD constexpr operator T() const { return value; }

    T value;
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
    return detail::Declared<Role::Parameter, T, detail::ParameterSlot<T>>{name};
}

template <class T>
EAGLE_HD constexpr auto parameter(const char* name,
                                  const stl::conditional_t<stl::is_integral_v<T>, detail::Whole<T>, T>& defaultValue) {
    return detail::Declared<Role::Parameter, T, detail::ParameterSlot<T>>{name, true, defaultValue};
}

/// A read-only array to index with `at`.
template <class T> EAGLE_HD constexpr auto table(const char* name) {
    return detail::Declared<Role::Table, T, detail::TableSlot<T>>{name};
}

/// The sample's index in the whole ensemble.
template <class T = stl::uint64_t> EAGLE_HD constexpr auto index(const char* name) {
    static_assert(stl::is_same_v<T, stl::uint64_t>, "a sample's index is a std::uint64_t");
    return detail::Declared<Role::Index, T, detail::IndexSlot>{name};
}

/// The sample's random stream, with variates of type T.
template <class T = double> EAGLE_HD constexpr auto random(const char* name) {
    static_assert(stl::is_same_v<T, float> || stl::is_same_v<T, double>, "variates are float or double");
    return detail::Declared<Role::Random, T, detail::RandomSlot<T>>{name};
}

/// Bins to add into. The options are those of the Tally that `eagle run` makes for it.
template <class T = double>
EAGLE_HD constexpr auto tally(const char* name, stl::uint64_t bins, const TallyOptions& options = {}) {
    static_assert(stl::is_same_v<T, double>, "a tally's totals are doubles");
    return detail::Declared<Role::Tally, T, detail::TallySlot>{name, false, 0, bins, options};
}

/// Not a column, but a second body that makes each sample's starting state. It takes the sample's index, a random
/// stream, and then the state, input, parameter and table columns in their order. It may write the inputs too.
template <class Body> EAGLE_HD constexpr detail::Starter<Body> start() { return {}; }

}  // namespace eagle::plugin
