// SoftDouble, a double that is computed in integers, with its operators and the functions of aether/Math.h.
#pragma once

#include <aether/Math.h>
#include <aether/detail/SoftFunctions.h>

#ifdef EAGLE_HOSTED
#include <limits>
#endif

namespace aether {

/// IEEE binary64, with the bytes of a double. Its results are the same on every back end and in every build. It is
/// computed with integer instructions alone, and nothing is fused unless you call `fma`. It rounds to nearest, keeps
/// subnormals and signed zeros, and raises no floating-point exceptions.
///
/// Arithmetic, `sqrt`, `fma`, `floor`, `abs`, comparisons and conversions give the hardware's bits, apart from a NaN's
/// sign and payload. Tests check that on each back end with 2.7 million triples of operands, and check the other
/// functions' bounds against long double.
class SoftDouble {
public:
    /// Leaves the value unset, as for a double.
    SoftDouble() = default;

    /// Converts from any plain number, as a double would.
    template <class T>
        requires stl::is_arithmetic_v<T>
    EAGLE_INLINE constexpr SoftDouble(T value) : bits_(encode(value)) {}

    /// Converts to a plain number. It is explicit, so that no expression slips back to the hardware. To an integer it
    /// behaves as `convert` does.
    template <class T>
        requires stl::is_arithmetic_v<T>
    EAGLE_INLINE constexpr explicit operator T() const {
        using namespace detail::soft;
        if constexpr (stl::is_same_v<T, bool>) {
            return !isZero(bits_);
        } else if constexpr (stl::is_integral_v<T>) {
            return toInteger<T>(bits_);
        } else if constexpr (stl::is_same_v<T, float>) {
            return __builtin_bit_cast(float, static_cast<stl::uint32_t>(changeFormat<Binary32, Binary64>(bits_)));
        } else {
            return __builtin_bit_cast(double, bits_);
        }
    }

private:
    template <class T> EAGLE_INLINE static constexpr stl::uint64_t encode(T value) {
        using namespace detail::soft;
        if constexpr (stl::is_integral_v<T>) {
            return fromInteger(value);
        } else if constexpr (stl::is_same_v<T, float>) {
            return changeFormat<Binary64, Binary32>(__builtin_bit_cast(stl::uint32_t, value));
        } else {
            return __builtin_bit_cast(stl::uint64_t, static_cast<double>(value));
        }
    }

    stl::uint64_t bits_;
};

}  // namespace aether

namespace aether::detail::inline EAGLE_ABI::soft {

EAGLE_INLINE constexpr Word bitsOf(SoftDouble x) { return __builtin_bit_cast(Word, x); }
EAGLE_INLINE constexpr SoftDouble fromBits(Word bits) { return __builtin_bit_cast(SoftDouble, bits); }

}  // namespace aether::detail::inline EAGLE_ABI::soft

// None of these is a template, so a plain number converts on either side.
namespace aether::inline EAGLE_ABI {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define EAGLE_SOFT_ARITHMETIC(op, function, flip)                               \
    EAGLE_INLINE constexpr SoftDouble operator op(SoftDouble a, SoftDouble b) { \
        using namespace detail::soft;                                           \
        return fromBits(function(bitsOf(a), bitsOf(b) ^ flip));                 \
    }                                                                           \
    EAGLE_INLINE constexpr SoftDouble& operator op##=(SoftDouble & a, SoftDouble b) { return a = a op b; }

#define EAGLE_SOFT_COMPARISON(op)                                                            \
    EAGLE_INLINE constexpr bool operator op(SoftDouble a, SoftDouble b) {                    \
        using namespace detail::soft;                                                        \
        return !isNan(bitsOf(a)) && !isNan(bitsOf(b)) && rank(bitsOf(a)) op rank(bitsOf(b)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define EAGLE_SOFT_FUNCTION(name)                                                   \
    EAGLE_INLINE SoftDouble name(SoftDouble x) {                                    \
        return detail::soft::fromBits(detail::soft::name(detail::soft::bitsOf(x))); \
    }

// clang-format off
/// SoftDouble has the arithmetic and the comparisons of a double. Either side may be a plain number.
EAGLE_SOFT_ARITHMETIC(+, add, 0)
EAGLE_SOFT_ARITHMETIC(-, add, topBit)
EAGLE_SOFT_ARITHMETIC(*, multiply, 0)
EAGLE_SOFT_ARITHMETIC(/, divide, 0)
EAGLE_SOFT_COMPARISON(==)
EAGLE_SOFT_COMPARISON(<)
EAGLE_SOFT_COMPARISON(<=)
EAGLE_SOFT_COMPARISON(>)
EAGLE_SOFT_COMPARISON(>=)
/// SoftDouble has its own versions of these functions. The others give the bits that they give for a double.
EAGLE_SOFT_FUNCTION(floor)
EAGLE_SOFT_FUNCTION(sqrt)
EAGLE_SOFT_FUNCTION(rsqrt)
EAGLE_SOFT_FUNCTION(sin)
EAGLE_SOFT_FUNCTION(cos)
EAGLE_SOFT_FUNCTION(tan)
EAGLE_SOFT_FUNCTION(exp)
EAGLE_SOFT_FUNCTION(log)
EAGLE_SOFT_FUNCTION(tanh)
// clang-format on

#undef EAGLE_SOFT_FUNCTION
#undef EAGLE_SOFT_COMPARISON
#undef EAGLE_SOFT_ARITHMETIC

/// Whether the two differ. A NaN differs from everything.
EAGLE_INLINE constexpr bool operator!=(SoftDouble a, SoftDouble b) { return !(a == b); }
/// The value itself.
EAGLE_INLINE constexpr SoftDouble operator+(SoftDouble x) { return x; }

/// The value with its sign changed.
EAGLE_INLINE constexpr SoftDouble operator-(SoftDouble x) {
    return detail::soft::fromBits(detail::soft::bitsOf(x) ^ detail::soft::topBit);
}

/// `a * b + c`, rounded once.
EAGLE_INLINE SoftDouble fma(SoftDouble a, SoftDouble b, SoftDouble c) {
    using detail::soft::bitsOf;
    return detail::soft::fromBits(detail::soft::fma(bitsOf(a), bitsOf(b), bitsOf(c)));
}

/// The angle of the point (x, y), from -pi to pi.
EAGLE_INLINE SoftDouble atan2(SoftDouble y, SoftDouble x) {
    return detail::soft::fromBits(detail::soft::atan2(detail::soft::bitsOf(y), detail::soft::bitsOf(x)));
}

/// x to the power y.
EAGLE_INLINE SoftDouble pow(SoftDouble x, SoftDouble y) {
    return detail::soft::fromBits(detail::soft::pow(detail::soft::bitsOf(x), detail::soft::bitsOf(y)));
}

/// The magnitude.
EAGLE_INLINE SoftDouble abs(SoftDouble x) {
    return detail::soft::fromBits(detail::soft::magnitude(detail::soft::bitsOf(x)));
}

/// Whether x is neither infinite nor NaN.
EAGLE_INLINE bool isfinite(SoftDouble x) { return detail::soft::isFinite(detail::soft::bitsOf(x)); }

// NOLINTBEGIN(misc-redundant-expression)
/// The smaller of the two, or NaN if either is.
EAGLE_INLINE SoftDouble min(SoftDouble a, SoftDouble b) { return a <= b || a != a ? a : b; }
/// The larger of the two, or NaN if either is.
EAGLE_INLINE SoftDouble max(SoftDouble a, SoftDouble b) { return a >= b || a != a ? a : b; }
// NOLINTEND(misc-redundant-expression)

/// Converts to a hardware type. To an integer it truncates and saturates.
template <class To>
    requires(!detail::IsDual<To>)
EAGLE_INLINE To convert(SoftDouble x) {
    return static_cast<To>(x);
}

/// A floating-point value becomes a SoftDouble, so that a sum can start from it. A counter or a flag stays plain.
template <detail::LaneType T> EAGLE_INLINE auto like(SoftDouble /*model*/, T value) {
    return stl::conditional_t<stl::is_floating_point_v<T>, SoftDouble, T>(value);
}

/// A SoftDouble `value`, in the shape of `model`.
template <class Model, class T>
    requires(stl::is_same_v<T, SoftDouble> && !detail::IsDual<Model>)
EAGLE_INLINE auto like(Model /*model*/, T value) {
    return detail::Shaped<T, Model>(value);
}

}  // namespace aether::inline EAGLE_ABI

#ifdef EAGLE_HOSTED
/// The limits of a double, as SoftDoubles. Without this, every limit would silently be zero.
template <> struct std::numeric_limits<aether::SoftDouble> : std::numeric_limits<double> {
#define EAGLE_SOFT_LIMIT(name) \
    static constexpr aether::SoftDouble name() noexcept { return std::numeric_limits<double>::name(); }
    EAGLE_SOFT_LIMIT(min)
    EAGLE_SOFT_LIMIT(max)
    EAGLE_SOFT_LIMIT(lowest)
    EAGLE_SOFT_LIMIT(epsilon)
    EAGLE_SOFT_LIMIT(round_error)
    EAGLE_SOFT_LIMIT(infinity)
    EAGLE_SOFT_LIMIT(quiet_NaN)
    EAGLE_SOFT_LIMIT(signaling_NaN)
    EAGLE_SOFT_LIMIT(denorm_min)
#undef EAGLE_SOFT_LIMIT
};
#endif
