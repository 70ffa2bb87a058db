// Finds a forgotten &: a parameter that copies an argument which its function is meant to write.
#pragma once

#include <aether/detail/Config.h>

namespace aether::detail {

/// A function pointer's parameters, in a class that can be a base.
template <class... Parameters> struct Declared {
    EAGLE_HD void operator()(Parameters...) const {}
};

template <class Result, class... Parameters> EAGLE_HD Declared<Parameters...> asClass(Result (*)(Parameters...));
template <class Function>
    requires(!stl::is_pointer_v<Function>)
EAGLE_HD Function asClass(const Function&);

struct RivalWon {};

/// Adds an overload that is not const, and so wins unless one of the function's own binds an argument better. The call
/// is then ambiguous. So the function is only ranked, and its body is never compiled for the sake of this question.
template <class Function, class... Parameters> struct WithRival : Function {
    using Function::operator();
    EAGLE_HD RivalWon operator()(Parameters...) { return {}; }
};

// nvcc 12.4 crashes if these questions are asked in place, where their packs are still to be worked out.
template <class Function, class... Arguments> EAGLE_HD constexpr bool takes() {
    return requires(Function& f) { f(stl::declval<Arguments>()...); };
}

template <class Contest, class... Arguments> EAGLE_HD constexpr bool rivalWins() {
    return requires(Contest& f, RivalWon won) { won = f(stl::declval<Arguments>()...); };
}

/// Whether `function(arguments...)` copies argument K, which is an lvalue of type T.
template <stl::size_t K, class T, class Function, class... Arguments, stl::size_t... I>
EAGLE_HD constexpr bool copies(stl::index_sequence<I...>) {
    if constexpr (stl::is_final_v<Function> || stl::is_union_v<Function>) {
        // These can have no rival. A const reference refuses a volatile temporary, but only a scalar is copied from
        // one.
        using Temporary = stl::conditional_t<stl::is_scalar_v<T>, volatile T, T>;
        return takes<Function, stl::conditional_t<I == K, Temporary&&, Arguments>...>();
    } else {
        // Every reference to T binds better than the rival's does, and a copy does not. Nor does a reference to a base
        // of T, but that takes no temporary.
        using Contest = WithRival<Function, stl::conditional_t<I == K, const volatile T&, Arguments&&>...>;
        if constexpr (rivalWins<Contest, Arguments...>()) {
            return takes<Function, stl::conditional_t<I == K, T&&, Arguments>...>();
        } else {
            return false;
        }
    }
}

template <stl::size_t K, class Argument, class Function, class... Arguments> EAGLE_HD constexpr bool losesWrites() {
    using T = stl::remove_reference_t<Argument>;
    if constexpr (stl::is_lvalue_reference_v<Argument> && !stl::is_const_v<T>) {
        return copies<K, T, Function, Arguments...>(stl::index_sequence_for<Arguments...>{});
    } else {
        return false;
    }
}

template <class Function, class... Arguments, stl::size_t... K>
EAGLE_HD constexpr bool losesAnyWrites(stl::index_sequence<K...>) {
    if constexpr (takes<Function, Arguments...>()) {
        using Class = decltype(detail::asClass(stl::declval<stl::decay_t<Function>>()));
        return (losesWrites<K, Arguments, Class, Arguments...>() || ...);
    } else {
        return false;  // the caller has its own words for a call that does not compile
    }
}

/// Whether the function takes by reference each argument that it may write, which is each `T&` that is not const.
template <class Function, class... Arguments>
inline constexpr bool keepsWrites = !losesAnyWrites<Function, Arguments...>(stl::index_sequence_for<Arguments...>{});

}  // namespace aether::detail
