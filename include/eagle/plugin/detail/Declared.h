// What the declaration of one column is made of, whatever its role.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/plugin/Role.h>
#include <eagle/plugin/detail/Abi.h>
#include <eagle/random/TallyOptions.h>

namespace eagle::plugin::detail {

namespace core = eagle::detail;
using aether::detail::Component;

template <class... Types> struct List {};
template <class... A, class... B> EAGLE_HD List<A..., B...> operator+(List<A...>, List<B...>);

/// A slot is the plain data that the loader hands over for a column. `view(thread)` makes an ordinary view of it.
template <class Slot> using ViewOf = decltype(stl::declval<const Slot&>().view(0));

template <class T, bool Writable> struct ArraySlot : EagleArraySlot {
    EAGLE_INLINE core::ArrayView<T, Writable> view(unsigned /*thread*/) const {
        return {{}, static_cast<Component<T>*>(data), stride};
    }
};

template <class T, bool Writable> struct RowSlot;

template <class T> inline constexpr int componentsOf = aether::detail::isVec<T> ? aether::detail::componentCount<T> : 0;

/// A row's components are its length.
template <Role R, class T, class Slot, int Components = componentsOf<T>> struct Declared {
    static_assert(core::HasNumberType<Component<T>> && !stl::is_const_v<T>,
                  "a plugin's columns hold bool, an integer, float or double, or a Vec of them");
    static constexpr Role role = R;
    static constexpr RoleTraits traits = roles[static_cast<int>(R)];
    static constexpr NumberType type = core::numberTypeOf<Component<T>>();
    static constexpr int components = Components;
    static_assert(componentsOf<T> <= maxComponents,
                  "a plugin's Vec has at most 1,024 components: split it into several columns, or make it a row");
    static_assert(!traits.isIndexed || (componentsOf<T> == 0 && Components >= 1 && Components <= maxRowLength),
                  "a plugin's row has from 1 to 16,777,216 plain numbers");

    using Value = T;
    using Slots = List<Slot>;
    using Writable = stl::conditional_t<traits.isIndexed, RowSlot<T, true>, ArraySlot<T, true>>;
    using StartSlot = stl::conditional_t<traits.takes == Takes::Array, Writable, Slot>;
    using StartSlots = stl::conditional_t<traits.atStart, List<StartSlot>, List<>>;
    using Starters = List<>;

    EAGLE_HD static constexpr void addTo(Signature& signature) { signature.add(role, type, components); }

    const char* name;
    bool hasDefault = false;
    T defaultValue{};
    stl::uint64_t bins = 0;  // or a stack's depth, or a random column's generator
    TallyOptions tally{};
    const char* fields = nullptr;
};

template <class Body> struct Starter {
    static constexpr RoleTraits traits{.name = "start", .takes = Takes::Nothing, .inOde = true};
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

template <class T> using Default = stl::conditional_t<stl::is_integral_v<T>, Whole<T>, T>;

}  // namespace eagle::plugin::detail
