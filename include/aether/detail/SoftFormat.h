// The IEEE formats as integers: taking a number apart, rounding one together, comparing and converting.
#pragma once

#include <aether/detail/Config.h>
#include <aether/detail/Isa.h>

namespace aether::detail::inline EAGLE_ABI::soft {

using Word = stl::uint64_t;

inline constexpr Word topBit = Word{1} << 63;  // a double's sign
inline constexpr Word infinity = Word{0x7FF} << 52;
inline constexpr Word notANumber = Word{0xFFF} << 51;

/// Of a word that is not zero.
EAGLE_INLINE constexpr int leadingZeros(Word x) {
#ifdef __CUDA_ARCH__
    if (!stl::is_constant_evaluated()) return __clzll(x);
    int count = 0;
    for (; x < topBit; x <<= 1) ++count;
    return count;
#else
    return __builtin_clzll(x);
#endif
}

/// The upper word of a product.
EAGLE_INLINE constexpr Word multiplyHigh(Word a, Word b) {
#ifdef __CUDA_ARCH__
    if (!stl::is_constant_evaluated()) return __umul64hi(a, b);
    constexpr Word half = 0xFFFFFFFF;
    const Word middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & half) * (b >> 32) + (middle & half)) >> 32);
#else
    return static_cast<Word>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

/// A right shift by any count. The lowest bit is set if any set bit was lost, which is all that rounding needs.
EAGLE_INLINE constexpr Word shiftSticky(Word x, int count) {
    count = count < 63 ? count : 63;
    return x >> count | Word{x >> count << count != x};
}

/// `significand * 2^exponent`.
struct Scaled {
    Word significand;
    int exponent;
};

/// With the top bit set. The significand is not zero.
EAGLE_INLINE constexpr Scaled normalised(Scaled x) {
    const int shift = leadingZeros(x.significand);
    return {x.significand << shift, x.exponent - shift};
}

template <int FractionBits, int ExponentBits> struct Format {
    static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
    static constexpr Word hiddenBit = Word{1} << FractionBits;
    static constexpr Word sign = hiddenBit << ExponentBits;
    static constexpr Word endless = sign - hiddenBit;

    EAGLE_INLINE static constexpr int fieldOf(Word x) { return static_cast<int>(x >> FractionBits) & (2 * bias + 1); }

    /// The magnitude of a finite number.
    EAGLE_INLINE static constexpr Scaled split(Word x) {
        const int field = fieldOf(x);
        const Word fraction = x & (hiddenBit - 1);
        return {field == 0 ? fraction : fraction | hiddenBit, (field == 0 ? 1 : field) - bias - FractionBits};
    }

    /// Rounds a significand whose top bit is the hidden one. That bit adds 1 to the exponent's field, as a carry does.
    EAGLE_INLINE static constexpr Word pack(int field, Word significand) {
        const Word kept = significand >> (63 - FractionBits);
        const Word rest = significand << (FractionBits + 1);
        return (static_cast<Word>(field - 1) << FractionBits) + kept + Word{(rest | (kept & 1)) > topBit};
    }

    /// The nearest number, or the even one of two. A sticky bit must lie two places or more below the last bit kept.
    EAGLE_INLINE static constexpr Word round(Scaled x) {
        if (x.significand == 0) return 0;
        x = normalised(x);
        const int field = x.exponent + 63 + bias;
        if (field > 2 * bias) return endless;
        return field < 1 ? pack(1, shiftSticky(x.significand, 1 - field)) : pack(field, x.significand);
    }
};

using Binary32 = Format<23, 8>;
using Binary64 = Format<52, 11>;

// From here on, a Word that stands for a number holds the bits of a double.
EAGLE_INLINE constexpr Word signOf(Word x) { return x & topBit; }
EAGLE_INLINE constexpr Word magnitude(Word x) { return x & ~topBit; }
EAGLE_INLINE constexpr bool isZero(Word x) { return magnitude(x) == 0; }
EAGLE_INLINE constexpr bool isFinite(Word x) { return magnitude(x) < infinity; }
EAGLE_INLINE constexpr bool isNan(Word x) { return magnitude(x) > infinity; }

/// Neither zero, infinite nor NaN.
EAGLE_INLINE constexpr bool isOrdinary(Word x) { return magnitude(x) - 1 < infinity - 1; }

/// The magnitude of an ordinary number, with the top bit set.
EAGLE_INLINE constexpr Scaled unpack(Word x) { return normalised(Binary64::split(x)); }

/// Integers in the order of the numbers, with both zeros at 0.
EAGLE_INLINE constexpr stl::int64_t rank(Word x) {
    const auto size = static_cast<stl::int64_t>(magnitude(x));
    return signOf(x) != 0 ? -size : size;
}

template <class To, class From> EAGLE_INLINE constexpr Word changeFormat(Word x) {
    const Word sign = (x & From::sign) != 0 ? To::sign : 0;
    const Word size = x & ~From::sign;
    if (size >= From::endless) return sign | To::endless | (size > From::endless ? To::hiddenBit / 2 : 0);
    return sign | To::round(From::split(x));
}

template <class Integer> EAGLE_INLINE constexpr Word fromInteger(Integer value) {
    const auto word = static_cast<Word>(+value);
    const Word sign = stl::is_signed_v<Integer> ? signOf(word) : 0;
    return sign | Binary64::round({sign != 0 ? 0 - word : word, 0});
}

/// Truncates and saturates. NaN gives the lowest value.
template <class Integer> EAGLE_INLINE constexpr Integer toInteger(Word x) {
    constexpr Word highest = ~Word{0} >> (64 - 8 * sizeof(Integer) + stl::is_signed_v<Integer>);
    const bool negative = signOf(x) != 0 || isNan(x);
    const Word limit = !negative ? highest : (highest + 1) * stl::is_signed_v<Integer>;
    const Scaled parts = Binary64::split(x);
    Word whole = limit;
    if (parts.exponent <= 11) whole = parts.exponent < -52 ? 0 : parts.significand << 11 >> (11 - parts.exponent);
    whole = whole < limit ? whole : limit;
    return static_cast<Integer>(negative ? 0 - whole : whole);
}

}  // namespace aether::detail::inline EAGLE_ABI::soft
