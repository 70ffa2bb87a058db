// SoftDouble's elementary functions. Each reduces its argument as a Wide, sums a Taylor series in fixed point to about
// 61 bits, and rounds once.
#pragma once

#include <aether/detail/SoftWide.h>

namespace aether::detail::inline EAGLE_ABI::soft {

inline constexpr Word one = Word{0x3FF} << 52;

EAGLE_INLINE Wide quarterPi() { return {0xC90FDAA22168C234, 0xC4C6628B80DC1CD1, -64}; }
EAGLE_INLINE Wide logOfTwo() { return {0xB17217F7D1CF79AB, 0xC9E3B39803F2F6AF, -64}; }

/// The coefficients of z, z², ... with 63 bits of fraction.
struct Series {
    int terms;
    Word coefficients[24];
};

/// 1/n! for n = first, first + step, ...
EAGLE_INLINE constexpr Series inverseFactorials(int first, int step, int terms) {
    Series series{terms, {}};
    Word coefficient = topBit;
    for (int k = 0, n = 1; k < terms; ++n) {
        coefficient /= n;
        if (n == first + k * step) series.coefficients[k++] = coefficient;
    }
    return series;
}

/// 1/3, 1/5, ...
EAGLE_INLINE constexpr Series inverseOdds(int terms) {
    Series series{terms, {}};
    for (int k = 0; k < terms; ++k) series.coefficients[k] = topBit / (2 * k + 3);
    return series;
}

/// 1 plus the series, for |z| < 1. Each caller takes terms until they fall below 2^-64 at its largest z.
EAGLE_OUT_OF_LINE Wide sum(const Series& series, Wide z) {
    const Word size = toFixed(z, 64);
    Word total = 0;
    for (int k = series.terms - 1; k >= 0; --k) {
        const Word later = multiplyHigh(size, total);
        total = series.coefficients[k] + (z.negative ? 0 - later : later);
    }
    return whole(1) + z * normalised({total, 0, -63});
}

/// e^x = 2^k e^r, with |r| at most half of log 2.
EAGLE_OUT_OF_LINE Wide exponential(Wide x) {
    static constexpr Series series = inverseFactorials(1, 1, 15);
    if (x.exponent + 63 >= 10) return timesTwoTo(whole(1), x.negative ? -endlessExponent : endlessExponent);
    constexpr Word perOctave = 6'196'328'019;  // 2^32 / log 2
    const int octaves = static_cast<int>((toFixed(x, 20) * perOctave + (Word{1} << 51)) >> 52);
    const int k = x.negative ? -octaves : octaves;
    return timesTwoTo(sum(series, x - whole(k) * logOfTwo()), k);
}

/// log |a| = k log 2 + 2 atanh((m - 1) / (m + 1)), with m within a factor of √2 of 1. It is good to 67 bits, which pow
/// needs for results near the ends of the range.
EAGLE_OUT_OF_LINE Wide logarithm(Word a) {
    static constexpr Series series = inverseOdds(13);
    constexpr Word rootTwo = Word{0xB504F334} << 32;
    const Scaled x = unpack(a);
    const int k = x.exponent + (x.significand < rootTwo ? 63 : 64);
    const Wide m{x.significand, 0, x.exponent - k};
    const Wide s = (m - whole(1)) / (m + whole(1));
    return whole(k) * logOfTwo() + timesTwoTo(s * sum(series, s * s), 1);
}

EAGLE_OUT_OF_LINE Word exp(Word a) { return isNan(a) ? notANumber : narrow(exponential(widen(a))); }

EAGLE_OUT_OF_LINE Word log(Word a) {
    if (isZero(a)) return topBit | infinity;
    if (a >= infinity) return a == infinity ? a : notANumber;
    return narrow(logarithm(a));
}

EAGLE_OUT_OF_LINE Word pow(Word base, Word power) {
    if (isZero(power) || base == one) return one;
    if (isNan(base) || isNan(power)) return notANumber;
    const bool integer = floor(power) == power;
    const Word half = multiply(power, one - Binary64::hiddenBit);
    const Word sign = integer && floor(half) != half ? signOf(base) : 0;
    if (!isOrdinary(base)) return isZero(base) == (signOf(power) != 0) ? sign | infinity : sign;
    if (signOf(base) != 0 && !integer) return notANumber;
    return sign | narrow(exponential(widen(power) * logarithm(base)));
}

EAGLE_OUT_OF_LINE Word tanh(Word a) {
    if (isNan(a)) return notANumber;
    if (magnitude(a) < one - 30 * Binary64::hiddenBit) return a;  // below 2^-30
    const Wide decay = exponential(-timesTwoTo(widen(magnitude(a)), 1));
    return signOf(a) | narrow((whole(1) - decay) / (whole(1) + decay));
}

/// `quadrant` right angles, and a rest of at most half of one.
struct Angle {
    unsigned quadrant;
    Wide rest;
};

/// Multiplies |a| by just those bits of 2/π that neither make whole turns nor are too small to matter. No double comes
/// within 2^-62 of a multiple of π/2, so 128 bits of the fraction leave the rest 65 or more.
EAGLE_OUT_OF_LINE Angle reduce(Word a) {
    static constexpr Word twoOverPi[] = {0,
                                         0xA2F9836E4E441529,
                                         0xFC2757D1F534DDC0,
                                         0xDB6295993C439041,
                                         0xFE5163ABDEBBC561,
                                         0xB7246E3A424DD2E0,
                                         0x06492EEA09D1921C,
                                         0xFE1DEB1CB129A73E,
                                         0xE88235F52EBB4484,
                                         0xE99C7026B45F7E41,
                                         0x3991D639835339F4,
                                         0x9C845F8BBDF9283B,
                                         0x1FF897FFDE05980F,
                                         0xEF2F118B5A0A6D1F,
                                         0x6D367ECF27CB09B7,
                                         0x4F463F669E5FEA2D,
                                         0x7527BAC7EBE5F17B,
                                         0x3D0739F78A5292EA,
                                         0x6BFB5FB11F8D5D08,
                                         0x56033046FC7B6BAB};
    const Scaled x = Binary64::split(a);
    if (x.exponent < -53) return {0, widen(magnitude(a))};

    // The product modulo 2^192, from its lowest word up. Its top two bits count right angles.
    const int first = (x.exponent + 62) / 64;
    const int shift = (x.exponent + 62) % 64;
    Word product[3] = {};
    Word carry = 0;
    EAGLE_UNROLL
    for (int k = 2; k >= 0; --k) {
        const Word bits = twoOverPi[first + k] << shift | twoOverPi[first + k + 1] >> 1 >> (63 - shift);
        product[k] = x.significand * bits + carry;
        carry = multiplyHigh(x.significand, bits) + Word{product[k] < carry};
    }

    const Wide fraction = normalised({product[0] << 2 | product[1] >> 62, product[1] << 2 | product[2] >> 62, -64});
    const auto up = static_cast<int>(product[0] >> 61 & 1);
    return {static_cast<unsigned>(product[0] >> 62) + up, timesTwoTo((fraction - whole(up)) * quarterPi(), 1)};
}

EAGLE_OUT_OF_LINE Wide sine(unsigned quadrant, Wide rest) {
    static constexpr Series odd = inverseFactorials(3, 2, 9);
    static constexpr Series even = inverseFactorials(2, 2, 9);
    const Wide z = -(rest * rest);
    const Wide value = (quadrant & 1) != 0 ? sum(even, z) : rest * sum(odd, z);
    return (quadrant & 2) != 0 ? -value : value;
}

EAGLE_OUT_OF_LINE Word sin(Word a) {
    if (!isFinite(a)) return notANumber;
    const Angle angle = reduce(a);
    return signOf(a) ^ narrow(sine(angle.quadrant, angle.rest));
}

EAGLE_OUT_OF_LINE Word cos(Word a) {
    if (!isFinite(a)) return notANumber;
    const Angle angle = reduce(a);
    return narrow(sine(angle.quadrant + 1, angle.rest));
}

EAGLE_OUT_OF_LINE Word tan(Word a) {
    if (!isFinite(a)) return notANumber;
    const Angle angle = reduce(a);
    return signOf(a) ^ narrow(sine(angle.quadrant, angle.rest) / sine(angle.quadrant + 1, angle.rest));
}

/// Mirrors the point into the first octant, and turns it back by π/4 if it lies above π/8.
EAGLE_OUT_OF_LINE Word atan2(Word y, Word x) {
    static constexpr Series series = inverseOdds(23);
    constexpr Word eighthSlope = 27'146;  // 2^16 tan(π/8)
    if (isNan(y) || isNan(x)) return notANumber;
    const bool steep = magnitude(y) > magnitude(x);
    Wide slope = isZero(y) ? whole(0) : widen(magnitude(steep ? x : y)) / widen(magnitude(steep ? y : x));
    const bool turned = toFixed(slope, 16) >= eighthSlope;
    if (turned) slope = (slope - whole(1)) / (slope + whole(1));

    Wide angle = slope * sum(series, -(slope * slope));
    if (turned) angle = angle + quarterPi();
    if (steep) angle = timesTwoTo(quarterPi(), 1) - angle;
    if (signOf(x) != 0) angle = timesTwoTo(quarterPi(), 2) - angle;
    return signOf(y) | narrow(angle);
}

}  // namespace aether::detail::inline EAGLE_ABI::soft
