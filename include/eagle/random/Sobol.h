// Quasi-random numbers in the place of a Random. It needs Boost's headers, so <eagle/eagle.h> does not include it.
#pragma once

#include <eagle/random/Random.h>

#include <boost/random/sobol.hpp>

namespace eagle {

/// Sample i has point i of Sobol's sequence, scrambled by the seed and the stream. Each draw takes its next coordinate,
/// and one past the last is an error. It has the calls of Random. Throws unless there are 1 to 3,667 dimensions,
/// and the samples' indices are below 2^32.
class Sobol : public detail::RandomColumn<double, Generator::Sobol> {
public:
    /// `firstSample` is as for a Random.
    Sobol(const Device& device, std::size_t size, std::size_t dimensions, std::uint64_t seed, std::uint64_t stream = 0,
          std::uint64_t firstSample = 0)
        : RandomColumn(Streams(generator, device, size, {{seed, stream}, firstSample}, directions(dimensions))) {}

private:
    /// Joe and Kuo's (2008). Boost's engine goes in Gray's order, in which direction k is point 2^(k+1) - 1.
    static std::vector<std::uint32_t> directions(std::size_t dimensions) {
        constexpr std::size_t most = boost::random::default_sobol_table::max_dimension;
        if (dimensions < 1 || dimensions > most) {
            detail::fail("Sobol", "dimensions is ", dimensions, "; it must be from 1 to ", most);
        }
        boost::random::sobol engine(dimensions);
        std::vector<std::uint32_t> numbers(32 * dimensions);
        for (int k = 0; k < 32; ++k) {
            engine.seed((std::uint64_t{2} << k) - 2);  // it leaves out the first point
            for (std::size_t d = 0; d < dimensions; ++d)
                numbers[32 * d + k] = static_cast<std::uint32_t>(engine() >> 32);
        }
        return numbers;
    }
};

}  // namespace eagle
