// The Dual class. Its operators and functions come with aether/Dual.h.
#pragma once

#include <aether/SoftDouble.h>

namespace aether {

/// A value with its derivatives by N variables. T is a float, a double, a SoftDouble, a packet, or itself a Dual.
template <class T, int N> class Dual {
    static_assert(N > 0, "a Dual needs at least one derivative");
    static_assert(detail::Continuous<detail::PlainElement<T>>, "a Dual holds floats, doubles, SoftDoubles or Duals");

public:
    /// The type of the value and of each derivative.
    using value_type = T;

    Dual() = default;

    /// A constant. A Dual that is nested less deeply than this one is a constant too.
    template <detail::Operand U>
        requires(detail::depthOf<U> <= detail::depthOf<T> && stl::is_convertible_v<U, T>)
    EAGLE_INLINE constexpr Dual(U constant) : value_(static_cast<T>(constant)), derivatives_{} {}

    /// Converts from a Dual of another precision or width.
    template <class U>
        requires(detail::depthOf<U> == detail::depthOf<T> && stl::is_convertible_v<U, T>)
    EAGLE_INLINE constexpr Dual(const Dual<U, N>& other) : Dual(other.value()) {
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) derivatives_[k] = static_cast<T>(other.derivative(k));
    }

    /// Variable number `index`, counted from 0: that derivative is 1 and the rest are 0. If there is no such
    /// derivative, all are NaN.
    EAGLE_INLINE static constexpr Dual variable(T value, int index) {
        constexpr auto nan = static_cast<detail::PlainElement<T>>(__builtin_bit_cast(float, 0x7FC00000));
        Dual result(value);
        EAGLE_UNROLL
        for (int k = 0; k < N; ++k) result.derivatives_[k] = index >= 0 && index < N ? T(k == index) : T(nan);
        return result;
    }

    EAGLE_REFUSED_WRITE(detail::IsPacket<detail::Plain<T>>, operator=(const Dual&) const, class = void);

    /// The value.
    EAGLE_INLINE constexpr T value() const& { return value_; }
    /// The value, to assign to.
    EAGLE_INLINE constexpr T& value() & { return value_; }
    /// The derivative by variable k, which must be from 0 to N - 1.
    EAGLE_INLINE constexpr T derivative(int k) const& { return derivatives_[k]; }
    /// The same, to assign to.
    EAGLE_INLINE constexpr T& derivative(int k) & { return derivatives_[k]; }

private:
    T value_;
    T derivatives_[N];
};

}  // namespace aether
