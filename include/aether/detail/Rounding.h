// Arithmetic that rounds where it is written. A compiler may fuse a product with any sum that it reaches, even in
// another function, so library code that must give the same bits everywhere multiplies and adds through these.
//
// The maths functions (`aether/detail/maths/`) are written once, over `Strict`: a number, a packet or a `SoftDouble`
// whose operators are of that kind. Each reduces its argument and evaluates a polynomial from `Coefficients.h`, which
// `scripts/coefficients.py` derives. They use no tables that a packet would have to gather from. Special arguments take
// a rare branch, which gives the other lanes what the usual way gives them.
//
// Hardware estimates differ between makers. Only `rsqrt` uses one, and it keeps the result only where every estimate
// must lead to the same. `SoftDouble` has functions of its own in `SoftFunctions.h`, which are closer and whose bits
// are promised; the exact reduction of a large angle there serves all types.
#pragma once

#include <aether/Select.h>

namespace aether::detail::inline EAGLE_ABI {

/// Whether this code runs where a fused multiply-add is one instruction.
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__aarch64__)
inline constexpr bool hasFma = true;
#else
inline constexpr bool hasFma = false;
#endif

/// The same bits, as another type.
template <class To, class From> EAGLE_INLINE To reinterpreted(const From& from) { return __builtin_bit_cast(To, from); }

#ifndef __CUDA_ARCH__
template <class Register> EAGLE_INLINE Register hiddenFromCompiler(Register x) {
#ifdef __SSE2__
    if constexpr (sizeof(x) == 8 && !stl::is_same_v<Register, double>) {  // clang has no register for two floats
        x = reinterpreted<Register>(hiddenFromCompiler(reinterpreted<double>(x)));
    } else {
        asm("" : "+v"(x));
    }
#elif defined(__aarch64__)
    asm("" : "+w"(x));
#else
    asm("" : "+m"(x));
#endif
    return x;
}
#endif

/// x itself, but a CPU's compiler can no longer see how it was made. It costs no instruction. A GPU's assembler sees
/// through this, so there it is `times`, `plus` and `minus` that keep their operands apart.
template <class X> EAGLE_INLINE X settled(X x) {
#ifndef __CUDA_ARCH__
    if constexpr (IsPacket<X>) {
        return Raw::map([](auto each) EAGLE_ALWAYS { return hiddenFromCompiler(each); }, x);
    } else if constexpr (stl::is_floating_point_v<X>) {
        if (!__builtin_constant_p(x)) return hiddenFromCompiler(x);
    }
#endif
    return x;
}

#ifdef __CUDA_ARCH__
#define EAGLE_ROUNDED_ON_GPU(instruction)            \
    if constexpr (stl::is_same_v<X, double>) {       \
        return __d##instruction##_rn(a, b);          \
    } else if constexpr (stl::is_same_v<X, float>) { \
        return __f##instruction##_rn(a, b);          \
    } else
#else
#define EAGLE_ROUNDED_ON_GPU(instruction)
#endif

/// A product that no later sum absorbs. Here and below, X is a float, a double, a packet of them or a SoftDouble.
template <class X> EAGLE_INLINE X times(X a, stl::type_identity_t<X> b) {
    EAGLE_ROUNDED_ON_GPU(mul) { return detail::settled(a * b); }
}

/// A sum that absorbs no earlier product.
template <class X> EAGLE_INLINE X plus(X a, stl::type_identity_t<X> b) {
    EAGLE_ROUNDED_ON_GPU(add) { return detail::settled(a) + detail::settled(b); }
}

template <class X> EAGLE_INLINE X minus(X a, stl::type_identity_t<X> b) {
    EAGLE_ROUNDED_ON_GPU(sub) { return detail::settled(a) - detail::settled(b); }
}

#undef EAGLE_ROUNDED_ON_GPU

/// The type in which numbers or packets of these types meet.
template <class... X> using Joint = Shaped<stl::common_type_t<Element<X>...>, X...>;

/// Whether arithmetic on these types is the hardware's, in float or double, so that a compiler could fuse it.
template <class... X>
concept Fusable =
    (Number<X> && ...) && stl::is_floating_point_v<Element<Joint<X...>>> && LaneType<Element<Joint<X...>>>;

// The same three for any operands that the operators take. The arithmetic of a Dual keeps itself apart.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define EAGLE_APART(name, rounded, op)                             \
    template <class A, class B> EAGLE_INLINE auto name(A a, B b) { \
        if constexpr (Fusable<A, B>) {                             \
            return detail::rounded<Joint<A, B>>(a, b);             \
        } else {                                                   \
            return a op b;                                         \
        }                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

EAGLE_APART(productOf, times, *)
EAGLE_APART(sumOf, plus, +)
EAGLE_APART(differenceOf, minus, -)

#undef EAGLE_APART

}  // namespace aether::detail::inline EAGLE_ABI
