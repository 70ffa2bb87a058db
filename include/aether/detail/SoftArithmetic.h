// The operations on doubles that IEEE 754 rounds exactly, in integers. Not even an integer division is used, since a
// GPU would do it in floating point.
#pragma once

#include <aether/detail/SoftFormat.h>

namespace aether::detail::inline EAGLE_ABI::soft {

/// 1 in fixed point with 62 bits of fraction, the form of the three functions below.
inline constexpr Word unit = Word{1} << 62;

EAGLE_INLINE constexpr Word multiplyFixed(Word a, Word b) { return multiplyHigh(a, b) << 2 | a * b >> 62; }

/// 1 / d to 60 bits, where d is `fraction / 2^64` and at least 1/2. Newton's method, from a line that is within 6%.
EAGLE_INLINE constexpr Word inverse(Word fraction) {
    Word y = unit / 17 * 48 - multiplyHigh(unit / 17 * 32, fraction);
    EAGLE_UNROLL
    for (int pass = 0; pass < 4; ++pass) y = multiplyFixed(y, 2 * unit - multiplyHigh(fraction, y));
    return y;
}

/// 1 / sqrt(d) likewise, for d of at least 1/4, from a line that is within 9%.
EAGLE_INLINE constexpr Word inverseRoot(Word fraction) {
    Word y = unit / 15 * 32 - multiplyHigh(unit / 32 * 39, fraction);
    EAGLE_UNROLL
    for (int pass = 0; pass < 5; ++pass) {
        y = multiplyFixed(y, (3 * unit - multiplyFixed(multiplyHigh(fraction, y), y)) / 2);
    }
    return y;
}

// Sums and products have a short way for operands so far from the ends of the range that the result must be normal.
EAGLE_INLINE constexpr Word normalSignificand(Word x) { return x << 11 | topBit; }

EAGLE_OUT_OF_LINE constexpr Word add(Word a, Word b) {
    const Word large = magnitude(a) < magnitude(b) ? b : a;
    const Word small = a ^ b ^ large;
    const auto combine = [opposite = signOf(a ^ b) != 0](Word first, Word second, int shift) {
        const Word aligned = shiftSticky(second, shift);
        return first + (opposite ? 0 - aligned : aligned);
    };

    const int field = Binary64::fieldOf(large);
    const int smallField = Binary64::fieldOf(small);
    if (smallField >= 64 && field < 2046 && (a ^ b) != topBit) [[likely]] {
        const Word sum = combine(normalSignificand(large) >> 1, normalSignificand(small) >> 1, field - smallField);
        const Scaled result = normalised({sum, field + 1});
        return signOf(large) | Binary64::pack(result.exponent, result.significand);
    }

    if (!isFinite(large)) return isNan(large) || (a ^ b) == topBit ? notANumber : large;
    const Scaled x = Binary64::split(large);
    const Scaled y = Binary64::split(small);
    const Word sum = combine(x.significand << 10, y.significand << 10, x.exponent - y.exponent);
    return signOf(sum == 0 ? a & b : large) | Binary64::round({sum, x.exponent - 10});
}

EAGLE_INLINE constexpr Word multiplySticky(Word a, Word b) { return multiplyHigh(a, b) | Word{a * b != 0}; }

EAGLE_OUT_OF_LINE constexpr Word multiply(Word a, Word b) {
    const Word sign = signOf(a ^ b);
    const int first = Binary64::fieldOf(a);
    const int second = Binary64::fieldOf(b);
    if (first >= 512 && first < 1535 && second >= 512 && second < 1535) [[likely]] {
        const Word product = multiplySticky(normalSignificand(a), normalSignificand(b));
        const int carry = static_cast<int>(product >> 63);
        return sign | Binary64::pack(first + second - Binary64::bias + carry, product << (1 - carry));
    }

    if (!isOrdinary(a) || !isOrdinary(b)) {
        if (isFinite(a) && isFinite(b)) return sign;
        return isNan(a) || isNan(b) || isZero(a) || isZero(b) ? notANumber : sign | infinity;
    }
    const Scaled x = unpack(a);
    const Scaled y = unpack(b);
    return sign | Binary64::round({multiplySticky(x.significand, y.significand), x.exponent + y.exponent + 64});
}

EAGLE_OUT_OF_LINE constexpr Word divide(Word a, Word b) {
    const Word sign = signOf(a ^ b);
    if (!isOrdinary(a) || !isOrdinary(b)) {
        if (isNan(a) || isNan(b) || magnitude(a) == magnitude(b)) return notANumber;
        return magnitude(a) > magnitude(b) ? sign | infinity : sign;
    }
    const Scaled x = unpack(a);
    const Scaled y = unpack(b);

    // The estimate of 2^55 x / y is made too low, by at most 2. What remains fits a word, so overflow does no harm.
    const Word divisor = y.significand >> 11;
    Word quotient = (multiplyHigh(x.significand, inverse(y.significand)) >> 7) - 1;
    Word rest = (x.significand << 44) - quotient * divisor;
    for (; rest >= divisor; rest -= divisor) ++quotient;
    return sign | Binary64::round({quotient | Word{rest != 0}, x.exponent - y.exponent - 55});
}

/// An ordinary number with an even exponent, and one of its top two bits set.
EAGLE_INLINE constexpr Scaled unpackEven(Word a) {
    const Scaled x = unpack(a);
    const int odd = x.exponent & 1;
    return {x.significand >> odd, x.exponent + odd};
}

EAGLE_OUT_OF_LINE constexpr Word sqrt(Word a) {
    if (isZero(a) || a == infinity) return a;
    if (a > infinity) return notANumber;
    const Scaled x = unpackEven(a);

    // The root of 2^46 x, estimated and made exact like a quotient.
    Word root = (multiplyHigh(x.significand, inverseRoot(x.significand)) >> 7) - 1;
    Word rest = (x.significand << 46) - root * root;
    for (; rest > 2 * root; ++root) rest -= 2 * root + 1;
    return Binary64::round({root | Word{rest != 0}, x.exponent / 2 - 23});
}

/// Not always the nearest double, unlike the rest of this file.
EAGLE_OUT_OF_LINE constexpr Word rsqrt(Word a) {
    if (isZero(a) || a == infinity) return a ^ infinity;
    if (a > infinity) return notANumber;
    const Scaled x = unpackEven(a);
    return Binary64::round({inverseRoot(x.significand), -x.exponent / 2 - 32 - 62});
}

EAGLE_OUT_OF_LINE constexpr Word floor(Word a) {
    const int fractionBits = -Binary64::split(a).exponent;
    if (fractionBits <= 0 || isZero(a)) return a;
    if (fractionBits > 52) return signOf(a) != 0 ? fromInteger(-1) : 0;
    const Word fraction = (Word{1} << fractionBits) - 1;
    return (signOf(a) != 0 ? a + fraction : a) & ~fraction;
}

}  // namespace aether::detail::inline EAGLE_ABI::soft
