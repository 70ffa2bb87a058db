// A number with 128 bits and no limit to its range, in which SoftDouble's functions work before they round once.
#pragma once

#include <aether/detail/SoftArithmetic.h>

namespace aether::detail::inline EAGLE_ABI::soft {

/// `(high + low / 2^64) * 2^exponent`, with a sign. The top bit of `high` is set, unless the number is zero.
struct Wide {
    Word high;
    Word low;
    int exponent;
    bool negative = false;
};

// Far outside the range of a double, so that zero and infinity mostly need no case of their own.
inline constexpr int zeroExponent = -(1 << 20);
inline constexpr int endlessExponent = 1 << 13;

EAGLE_INLINE Wide normalised(Wide x) {
    if (x.high == 0) x = {x.low, 0, x.exponent - 64, x.negative};
    if (x.high == 0) return {0, 0, zeroExponent};
    const int shift = leadingZeros(x.high);
    return {x.high << shift | x.low >> 1 >> (63 - shift), x.low << shift, x.exponent - shift, x.negative};
}

/// Of any double but NaN.
EAGLE_INLINE Wide widen(Word a) {
    const Scaled x = Binary64::split(a);
    return normalised({x.significand, 0, isFinite(a) ? x.exponent : endlessExponent, signOf(a) != 0});
}

EAGLE_INLINE Wide whole(int n) { return normalised({static_cast<Word>(n < 0 ? -n : n), 0, 0, n < 0}); }

EAGLE_INLINE Word narrow(Wide x) {
    return (x.negative ? topBit : 0) | Binary64::round({x.high | Word{x.low != 0}, x.exponent});
}

/// `|x| * 2^bits`, truncated. It must fit a word.
EAGLE_INLINE Word toFixed(Wide x, int bits) {
    const int shift = -x.exponent - bits;
    return shift < 64 ? x.high >> shift : 0;
}

EAGLE_INLINE Wide timesTwoTo(Wide x, int power) { return {x.high, x.low, x.exponent + power, x.negative}; }
EAGLE_INLINE Wide operator-(Wide x) { return {x.high, x.low, x.exponent, !x.negative}; }

/// The same number with a greater exponent, and a sticky lowest bit.
EAGLE_INLINE Wide aligned(Wide x, int exponent) {
    const int shift = exponent - x.exponent;
    if (shift >= 64) return {0, shiftSticky(x.high, shift - 64) | Word{x.low != 0}, exponent, x.negative};
    return {x.high >> shift, x.high << (64 - shift) | shiftSticky(x.low, shift), exponent, x.negative};
}

EAGLE_OUT_OF_LINE Wide operator+(Wide a, Wide b) {
    const int exponent = (a.exponent > b.exponent ? a.exponent : b.exponent) + 1;  // room for a carry
    a = aligned(a, exponent);
    b = aligned(b, exponent);
    if (a.negative == b.negative) {
        const Word low = a.low + b.low;
        return normalised({a.high + b.high + Word{low < a.low}, low, exponent, a.negative});
    }
    const bool firstIsLess = a.high != b.high ? a.high < b.high : a.low < b.low;
    const Wide large = firstIsLess ? b : a;
    const Wide small = firstIsLess ? a : b;
    return normalised(
        {large.high - small.high - Word{large.low < small.low}, large.low - small.low, exponent, large.negative});
}

EAGLE_INLINE Wide operator-(Wide a, Wide b) { return a + -b; }

/// Exact for two doubles.
EAGLE_OUT_OF_LINE Wide operator*(Wide a, Wide b) {
    const Word first = multiplyHigh(a.high, b.low);
    const Word second = multiplyHigh(a.low, b.high);
    const Word cross = first + second;
    const Word low = a.high * b.high + cross;
    const Word high = multiplyHigh(a.high, b.high) + Word{cross < first} + Word{low < cross};
    return normalised({high, low, a.exponent + b.exponent + 64, a.negative != b.negative});
}

/// An estimate to 60 bits, and another of what it leaves. b is not zero.
EAGLE_OUT_OF_LINE Wide operator/(Wide a, Wide b) {
    const Wide reciprocal = normalised({inverse(b.high), 0, -b.exponent - 64 - 62, b.negative});
    const Wide estimate = a * reciprocal;
    return estimate + (a - estimate * b) * reciprocal;
}

EAGLE_OUT_OF_LINE Word fma(Word a, Word b, Word c) {
    if (!isOrdinary(a) || !isOrdinary(b)) return add(multiply(a, b), c);  // such a product is exact
    if (!isFinite(c)) return isNan(c) ? notANumber : c;
    return narrow(widen(a) * widen(b) + widen(c));
}

}  // namespace aether::detail::inline EAGLE_ABI::soft
