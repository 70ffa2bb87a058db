// A small fixed vector, of numbers or of packets.
#pragma once

#include <aether/Dual.h>

namespace aether {

/// A fixed vector of N components. It is an aggregate: write `Vec<double, 3>{1, 0, 0}`, or `Vec{x, y, z}` in a generic
/// body, which sees a Vec of packets.
template <class T, int N> struct Vec {
    static_assert(N > 0, "a Vec needs at least one component");
    /// The type of a component.
    using value_type = T;

    /// The components, in order.
    T components[N];

    /// The number of components.
    EAGLE_INLINE static constexpr int size() { return N; }
    /// Component k. The index is not checked.
    EAGLE_INLINE constexpr T& operator[](int k) { return components[k]; }
    /// The same, to read.
    EAGLE_INLINE constexpr const T& operator[](int k) const { return components[k]; }
    /// With `end`, lets a range-for visit the components.
    EAGLE_INLINE constexpr T* begin() { return components; }
    /// The place after the last component.
    EAGLE_INLINE constexpr T* end() { return components + N; }
    /// The first component, to read.
    EAGLE_INLINE constexpr const T* begin() const { return components; }
    /// The place after the last one.
    EAGLE_INLINE constexpr const T* end() const { return components + N; }

    /// Converts each component, so a vector of plain numbers can be assigned to one of packets.
    template <class U> EAGLE_INLINE Vec& operator=(const Vec<U, N>& other) {
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) components[k] = other[k];
        return *this;
    }

    EAGLE_REFUSED_WRITE(detail::IsPacket<detail::Plain<T>>, operator=(const Vec<U, N>&) const, class U);
};

/// `Vec{x, y, z}` takes the common type of its components.
template <class... X> Vec(X...) -> Vec<detail::Common<X...>, sizeof...(X)>;

namespace detail {

template <class X> inline constexpr bool isVec = false;
template <class T, int N> inline constexpr bool isVec<Vec<T, N>> = true;

// These let one loop serve a Vec and a lone value, which counts as its own only component.
template <class X> inline constexpr int componentCount = 1;
template <class T, int N> inline constexpr int componentCount<Vec<T, N>> = N;

template <class X> EAGLE_INLINE constexpr auto& component(X& x, [[maybe_unused]] int k) {
    if constexpr (isVec<stl::remove_const_t<X>>) {
        return x[k];
    } else {
        return x;
    }
}

template <class X> struct ComponentOf {
    using Type = X;
};

template <class T, int N> struct ComponentOf<Vec<T, N>> {
    using Type = T;
};

template <class X> using Component = typename ComponentOf<stl::remove_cvref_t<X>>::Type;

template <class X>
concept ReadOnlyPackets = stl::is_const_v<X> && IsPacket<Plain<Component<X>>>;

/// Two vectors of one size, or a vector and a value that goes with each of its components.
template <class A, class B>
concept VecOperands = (isVec<A> != isVec<B>) || (isVec<A> && componentCount<A> == componentCount<B>);

template <class Operation, class A, class B>
EAGLE_INLINE auto eachComponent(Operation operation, const A& a, const B& b) {
    constexpr int n = isVec<A> ? componentCount<A> : componentCount<B>;
    Vec<decltype(operation(component(a, 0), component(b, 0))), n> result;
    EAGLE_UNROLL
    for (int k = 0; k < n; ++k) result[k] = operation(component(a, k), component(b, k));
    return result;
}

// The arithmetic of Rounding.h, for each component.
#define EAGLE_VEC_APART(name)                                                                                \
    template <class A, class B>                                                                              \
        requires VecOperands<A, B>                                                                           \
    EAGLE_INLINE auto name(A a, B b) {                                                                       \
        return detail::eachComponent([](const auto& x, const auto& y) { return detail::name(x, y); }, a, b); \
    }

EAGLE_VEC_APART(productOf)
EAGLE_VEC_APART(sumOf)
EAGLE_VEC_APART(differenceOf)

#undef EAGLE_VEC_APART

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define EAGLE_VEC_OPERATOR(op)                                                                                     \
    template <class A, class B>                                                                                    \
        requires detail::VecOperands<A, B> && requires(detail::Component<A> x, detail::Component<B> y) { x op y; } \
    EAGLE_INLINE auto operator op(A a, B b) {                                                                      \
        return detail::eachComponent([](const auto& x, const auto& y) { return x op y; }, a, b);                   \
    }                                                                                                              \
    template <class T, int N, class B> EAGLE_INLINE Vec<T, N>& operator op##=(Vec<T, N>& a, B b) { return a = a op b; }
// NOLINTEND(bugprone-macro-parentheses)

/// `+`, `-`, `*` and `/` work component by component, with another Vec or with a number.
EAGLE_VEC_OPERATOR(+)
EAGLE_VEC_OPERATOR(-)
EAGLE_VEC_OPERATOR(*)
EAGLE_VEC_OPERATOR(/)

#undef EAGLE_VEC_OPERATOR

// A read-only packet, or a Vec or a Dual of them, refuses every compound assignment.
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator+=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator-=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator*=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator/=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator%=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator<<=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator>>=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator&=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator|=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator^=(X&, const Y&), class X, class Y);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator++(X&), class X);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator++(X&, int), class X);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator--(X&), class X);
EAGLE_REFUSED_WRITE(detail::ReadOnlyPackets<X>, operator--(X&, int), class X);

/// Negates each component.
template <class T, int N> EAGLE_INLINE auto operator-(const Vec<T, N>& a) {
    return detail::eachComponent([](const auto& x, int) { return -x; }, a, 0);
}

/// Whether all components are equal: a bool, or a mask for vectors of packets.
template <class A, class B, int N> EAGLE_INLINE auto operator==(const Vec<A, N>& a, const Vec<B, N>& b) {
    auto equal = a[0] == b[0];
    EAGLE_UNROLL
    for (int k = 1; k < N; ++k) equal = equal && a[k] == b[k];
    return equal;
}

/// Whether some component differs.
template <class A, class B, int N> EAGLE_INLINE auto operator!=(const Vec<A, N>& a, const Vec<B, N>& b) {
    return !(a == b);
}

/// The scalar product.
template <class A, class B, int N> EAGLE_INLINE auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
    auto sum = detail::productOf(a[0], b[0]);
    EAGLE_UNROLL
    for (int k = 1; k < N; ++k) sum = detail::multiplyAdd(detail::settled(a[k]), detail::settled(b[k]), sum);
    return sum;
}

/// The Euclidean length. For a zero vector of Duals, its derivatives are 0.
template <class T, int N> EAGLE_INLINE auto norm(const Vec<T, N>& a) { return sqrt(dot(a, a)); }

/// The vector product. Both products of a component round alike, so a vector crossed with itself gives exactly zero.
template <class A, class B> EAGLE_INLINE auto cross(const Vec<A, 3>& a, const Vec<B, 3>& b) {
    const auto area = [&](int i, int j) {
        return detail::differenceOf(detail::productOf(a[i], b[j]), detail::productOf(b[i], a[j]));
    };
    return Vec{area(1, 2), area(2, 0), area(0, 1)};
}

/// One whole vector or the other, for each sample.
template <detail::Number Condition, class A, class B, int N>
EAGLE_INLINE auto select(Condition condition, const Vec<A, N>& a, const Vec<B, N>& b) {
    return detail::eachComponent([&](const auto& x, const auto& y) { return select(condition, x, y); }, a, b);
}

}  // namespace aether
