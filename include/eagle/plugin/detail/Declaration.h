// Inside a plugin: its programs, each of which turns a call's slots into a job for the ordinary schedulers.
#pragma once

#include <eagle/plugin/Columns.h>
#include <eagle/plugin/Derived.h>
#include <eagle/run/detail/Job.h>
#include <eagle/run/detail/Run.h>

namespace eagle::plugin::detail {

using core::RowOf;

/// For a const type: whether no member is left without a value.
template <class Constant>
concept Complete = (stl::is_empty_v<Constant> || requires { new Constant; });

template <class Body, class Slots, class Filled = List<>> struct BodyProgram;
template <class Body, class... Slots, class... Filled> struct BodyProgram<Body, List<Slots...>, List<Filled...>> {
    using Block = RowOf<Slots...>;
    using Job = core::Job<Body, ViewOf<Slots>..., Filled...>;
    static constexpr int logs = 0;

#ifndef __CUDACC__  // nvcc overlooks default values here
    static_assert(Complete<const Body>,
                  "nobody sets the members of a plugin's body: give each a default value, or make it a parameter");
#endif
    static_assert(core::CallableWith<Body, core::Argument<ViewOf<Slots>, 1>..., core::Argument<Filled, 1>...>,
                  "the body cannot be called with these columns. Its operator() must be const and take one parameter "
                  "for each column, in order; const for input, parameter, table and index. A starting body takes the "
                  "index, a random stream, and then the state, input, parameter and table columns");
    static_assert(
        aether::detail::keepsWrites<const Body, core::Argument<ViewOf<Slots>, 1>..., core::Argument<Filled, 1>...>,
        "the body takes a writable column by value, so its writes would be lost. Declare the parameter as a "
        "reference, such as auto& or double&. If it is only read, make it a const reference");

    EAGLE_INLINE Job job(const Block& block, unsigned thread) const {
        return block.apply(
            [&](const Slots&... slots) { return Job{Body{}, {{slots.view(thread)}..., {Filled{}}...}}; });
    }
};

struct NoProgram {
    using Block = core::Stateless;
};

template <class Starters, class Slots> struct StartProgramFor {
    static_assert(stl::is_same_v<Starters, List<>>, "a plugin has at most one starting body");
    using Type = NoProgram;
};

template <class Body, class... Slots> struct StartProgramFor<List<Body>, List<Slots...>> {
    using Type = BodyProgram<Body, List<IndexSlot, RandomSlot<double>, Slots...>>;
};

template <class Item>
concept Declarable = requires { typename Item::StartSlots; };

template <class... Lists> struct Join {
    using Type = decltype((List<>{} + ... + Lists{}));
};

template <class... Items> using SlotsOf = typename Join<typename Items::Slots...>::Type;

template <class Item> inline constexpr bool isRecords = false;
template <class T, int N> inline constexpr bool isRecords<Declared<Role::Records, T, RecordsSlot<T>, N>> = true;

template <class MainProgram, class... Items> struct Declaration {
    using Main = MainProgram;
    using Start = typename StartProgramFor<typename Join<typename Items::Starters...>::Type,
                                           typename Join<typename Items::StartSlots...>::Type>::Type;
    static constexpr bool hasStart = !stl::is_same_v<Start, NoProgram>;
    static constexpr bool untilDone = core::saysWhenDone<typename Main::Job>;
    static constexpr bool hasRecords = Main::logs > 0 || (isRecords<Items> || ...);

    EAGLE_HD static constexpr stl::uint64_t signature() {
        Signature signature(untilDone, hasStart);
        (Items::addTo(signature), ...);
        return signature.value;
    }

    Main main;
    RowOf<Items...> items;
};

template <class Body, class... Items> EAGLE_HD constexpr auto declare(const Items&... items) {
    static_assert((Declarable<Items> && ...),
                  "after its body, EAGLE_PLUGIN takes columns such as eagle::plugin::state<double>(\"x\")");
    static_assert((stl::bool_constant<Items::traits.perSample>::value || ...),
                  "a plugin needs a state, input, output or random column, to say how many samples there are");
    constexpr unsigned starters = (unsigned{!stl::is_same_v<typename Items::Starters, List<>>} + ... + 0U);
    static_assert(sizeof...(Items) - starters <= maxColumns, "a plugin has at most 512 columns: gather some in a Vec");
    return Declaration<BodyProgram<Body, SlotsOf<Items...>, typename DerivedOf<Items...>::Type>, Items...>{
        {}, {{{items}...}}};
}

}  // namespace eagle::plugin::detail
