// Seeded doubles that reach the hard cases of rounding: ties, long carries, cancellation, overflow and subnormals.
#pragma once

#include <aether/Vec.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace functions {

class HardOperands {
public:
    using Triple = aether::Vec<double, 3>;

    /// Every triple of the values at which some operation changes its ways.
    static std::vector<Triple> edges() {
        using Limits = std::numeric_limits<double>;
        std::vector<double> edges{Limits::quiet_NaN(), Limits::signaling_NaN()};
        for (const double edge : {0.0, 0x1p-1074, 0x3p-1074, 0x1p-1022, 0x1p-149, 0x1p-150, 0x1p-53, 0.5, 1.0, 3.0,
                                  0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64, 0x1.ffffffp127, Limits::infinity()}) {
            edges.insert(edges.end(), {edge, -edge, std::nextafter(edge, 0), -std::nextafter(edge, 0)});
        }
        std::vector<Triple> all;
        for (const double a : edges) {
            for (const double b : edges) {
                for (const double c : edges) all.push_back({a, b, c});
            }
        }
        return all;
    }

    std::vector<Triple> triples(std::size_t count) {
        std::vector<Triple> all(count);
        for (Triple& each : all) each = triple();
        return all;
    }

private:
    int within(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

    /// Random bits, few bits, or long runs of ones and zeros.
    std::uint64_t fraction() {
        const auto run = [&] { return ~std::uint64_t{0} >> within(12, 63); };
        // clang-format off
        switch (within(0, 3)) {
            case 0: return random_() >> 12;
            case 1: return random_() >> 12 & ~run();
            case 2: return run() ^ std::uint64_t{1} << within(0, 51);
            default: return (run() ^ ~std::uint64_t{0} << within(0, 52)) << 12 >> 12;
        }
        // clang-format on
    }

    double around(int exponent, int spread) {
        const auto field = static_cast<std::uint64_t>(std::clamp(exponent + 1023 + within(-spread, spread), 0, 2046));
        const std::uint64_t bits = field << 52 | fraction();
        return std::bit_cast<double>(bits | random_() << 63);
    }

    static int exponentOf(double x) { return static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7FF) - 1023; }

    Triple triple() {
        const double a = around(0, std::array{70, 160, 1100}[within(0, 2)]);

        // The second is close to the first, or takes their product or quotient to an end of the range.
        const int e = exponentOf(a);
        const int target = std::array{e, e, -1045 - e, 1023 - e, e + 1045, e - 1023}[within(0, 5)];
        const double b = around(target, within(0, 1) == 0 ? 2 : 60);
        return {a, b, within(0, 3) == 0 ? -a * b : around(exponentOf(a * b), within(0, 1) == 0 ? 2 : 130)};
    }

    std::mt19937_64 random_{11};
};

}  // namespace functions
