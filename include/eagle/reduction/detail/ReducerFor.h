// Chooses the reducer, and so the result, of an operator on a type of column.
#pragma once

#include <aether/Vec.h>
#include <eagle/reduction/detail/Reducers.h>

#include <limits>

namespace eagle::detail::inline EAGLE_ABI::tree {

template <class Operator, class... Those> inline constexpr bool isOneOf = (std::is_same_v<Operator, Those> || ...);

/// The value that every other one beats or equals.
template <class T, bool Least> constexpr T worst() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
        return Least ? Limits::infinity() : -Limits::infinity();
    } else {
        return Least ? Limits::max() : Limits::lowest();
    }
}

/// The reducer of a built-in operator, for numbers. A sum of floats is at least as precise as `Wanted`.
template <class T, class Wanted, class Operator> auto builtInReducer([[maybe_unused]] const Operator& op) {
    static_assert(std::is_arithmetic_v<T>,
                  "the built-in operators take a column of numbers, and Sum, Min, Max, Mean and Variance also one of "
                  "Vec. For anything else write an operator of your own, or fill a column of numbers with forEach");
    static_assert(!EAGLE_GPU_CODE || sizeof(T) <= sizeof(double), "a GPU has no long double: use double");
    using Real = std::common_type_t<T, double>;
    constexpr bool least = (isOneOf<Operator, Min, ArgMin>);
    if constexpr (isOneOf<Operator, Sum> && std::is_integral_v<T>) {
        return Adding<T, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>{};
    } else if constexpr (isOneOf<Operator, Sum>) {
        return Adding<T, std::common_type_t<T, Wanted>>{};
    } else if constexpr (isOneOf<Operator, Min, Max>) {
        return Choosing<T, least>{worst<T, least>()};
    } else if constexpr (isOneOf<Operator, ArgMin, ArgMax>) {
        return Locating<T, least>{{worst<T, least>(), Located<T>::none}};
    } else if constexpr (isOneOf<Operator, All, Any>) {
        return Seeking<T, isOneOf<Operator, Any>>{};
    } else if constexpr (isOneOf<Operator, Mean>) {
        return Averaging<T, Real>{};
    } else {
        return Spreading<T, Real>{{}, static_cast<Real>(op.ddof)};
    }
}

/// The operator of a reducer that is not one of the above.
template <class R> struct Reducing {
    R reducer{};
};

template <class Operator> inline constexpr bool isReducing = false;
template <class R> inline constexpr bool isReducing<Reducing<R>> = true;

/// These treat each component of a Vec as a column of its own.
template <class Operator> inline constexpr bool byComponent = (isOneOf<Operator, Sum, Min, Max, Mean, Variance>);

template <class T, class Wanted = T, class Operator> auto reducerFor(const Operator& op) {
    using aether::detail::Component;
    if constexpr (byComponent<Operator>) {
        return builtInReducer<Component<T>, Component<Wanted>>(op);
    } else if constexpr (isOneOf<Operator, ArgMin, ArgMax, All, Any>) {
        return builtInReducer<T, T>(op);
    } else if constexpr (isReducing<Operator>) {
        return op.reducer;
    } else {
        static_assert(
            requires(const T& x) { static_cast<T>(op(x, x)), static_cast<T>(op.identity()); },
            "an operator of your own is a struct with `EAGLE_HD T operator()(T a, T b) const`, and with "
            "`T identity() const`, which is the result for no samples");
        static_assert(!EAGLE_GPU_CODE || sizeof(T) <= 512,
                      "a GPU's shared memory holds elements of up to 512 bytes: reduce the parts of this one apart");
        static_assert(sizeof(T) <= 4096,
                      "a thread's stack holds elements of up to 4,096 bytes: reduce the parts of this one apart");
        return Applying<T, Operator>{{static_cast<T>(op.identity()), false}, op};
    }
}

// A struct, since nvcc 12.4 garbles an alias of this decltype.
template <class Operator, class T> struct ReducerOf {
    using Type = decltype(reducerFor<T>(std::declval<const Operator&>()));
};

template <class Operator, class T> using ReducerFor = typename ReducerOf<Operator, T>::Type;

/// How many columns an Array<T> counts as.
template <class Operator, class T>
inline constexpr int columnsIn = byComponent<Operator> ? aether::detail::componentCount<T> : 1;

template <class Operator, class T, class Each = typename ReducerFor<Operator, T>::Result>
using ResultOf =
    std::conditional_t<byComponent<Operator> && aether::detail::isVec<T>, Vec<Each, columnsIn<Operator, T>>, Each>;

}  // namespace eagle::detail::inline EAGLE_ABI::tree
