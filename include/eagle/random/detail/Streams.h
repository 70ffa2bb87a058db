// The memory and the seed of a Random, a XoshiroRandom or a Sobol, whose generator is known only at run time.
#pragma once

#include <eagle/random/detail/RandomView.h>
#include <eagle/random/detail/Zero.h>

#include <array>
#include <optional>

namespace eagle::detail {

inline const char* className(Generator generator) {
    return std::array{"Random", "XoshiroRandom", "Sobol"}[static_cast<std::size_t>(generator)];
}

/// How many 64-bit words each sample has.
constexpr int wordsOf(Generator generator) { return generator == Generator::Xoshiro ? 4 : 2; }

struct StreamsColumn {
    Generator generator;
    Buffer states;  // the first word of every sample, then the second, and so on
    Scalar<RandomSeed> seed;
    std::shared_ptr<RandomPlace> place;              // as last given
    std::optional<Array<std::uint32_t>> directions;  // a Sobol's table
};

/// A cheap shared handle. A sample's numbers depend on the seed, the stream and its index alone. Each call, and each
/// replay, goes on from where the last one stopped.
class Streams {
public:
    /// A Sobol's `directions` are 32 numbers for each dimension, with their first binary digit in the highest bit.
    Streams(Generator generator, const Device& device, std::size_t size, RandomPlace place,
            std::span<const std::uint32_t> directions = {})
        : column_(std::make_shared<const StreamsColumn>(StreamsColumn{
              generator,
              Buffer::allocate(className(generator), device, size, wordsOf(generator) * sizeof(std::uint64_t), true),
              Scalar<RandomSeed>(device, seedFor(generator, className(generator), size, place)),
              std::make_shared<RandomPlace>(place),
              directions.empty() ? std::nullopt
                                 : std::optional(Array<std::uint32_t>(device, sobolTable(directions)))})) {}

    std::size_t size() const { return column_->states.length; }
    const Device& device() const { return column_->states.device; }

    /// Starts every sample afresh, in order with the device's other work, also for calls that are already recorded.
    /// What is left out stays as it was last given.
    void reseed(std::uint64_t seed, std::optional<std::uint64_t> stream = std::nullopt,
                std::optional<std::uint64_t> firstSample = std::nullopt) const {
        constexpr const char* operation = "Random::reseed";
        const RandomPlace place{{seed, stream.value_or(column_->place->seed.stream)},
                                firstSample.value_or(column_->place->firstSample)};
        column_->states.announceWrite(operation);
        column_->seed.upload(seedFor(column_->generator, operation, size(), place));
        setToZero(operation, device(), "the Random", column_->states);
        *column_->place = place;
    }

private:
    friend struct Handles;

    static RandomSeed seedFor(Generator generator, const char* operation, std::size_t size, RandomPlace place) {
        const std::uint64_t last = generator == Generator::Sobol ? UINT32_MAX : UINT64_MAX;
        if (size > 0 && (place.firstSample > last || size - 1 > last - place.firstSample)) {
            fail(operation, size, " samples from index ", place.firstSample, " on would pass the last index, ", last,
                 generator == Generator::Sobol ? "" : "; was firstSample negative?");
        }
        // The fraction of √2, whose multiples keep well away from whole numbers, and so from each other's seeds.
        constexpr std::uint64_t streamSpacing = 0x6A09E667F3BCC909;
        return {PhiloxKey::from(place.seed.value + place.seed.stream * streamSpacing), place.firstSample};
    }

    static std::vector<std::uint32_t> sobolTable(std::span<const std::uint32_t> directions) {
        std::vector<std::uint32_t> entries(4 * directions.size());
        for (std::size_t k = 0; k < directions.size(); ++k) {
            std::uint32_t reversed = 0;
            for (int bit = 0; bit < 32; ++bit) reversed |= (directions[k] >> bit & 1) << (31 - bit);
            for (std::size_t digit = 0; digit < 16; ++digit)
                entries[k / 4 * 16 + digit] ^= (digit >> k % 4 & 1) * reversed;
        }
        return entries;
    }

    Shared<const StreamsColumn> column_;
};

/// Streams whose variates are of type T.
template <class T, Generator G> class RandomColumn : public Streams {
public:
    static constexpr Generator generator = G;

    explicit RandomColumn(const Streams& streams) : Streams(streams) {}

    /// The same streams as a column whose variates are of type U. A plain column gives doubles.
    template <class U> RandomColumn<U, G> as() const {
        static_assert(std::is_same_v<U, float> || std::is_same_v<U, double>, "variates are float or double");
        return RandomColumn<U, G>(*this);
    }
};

/// For work that reads a Random's seed, which on a later part of an ensemble must start where that part does.
inline void bindSeed(Binder& binder, const StreamsColumn& column, const std::string& owner) {
    const std::uint64_t first = column.place->firstSample;
    if (binder.firstSample() != 0 && first != binder.firstSample()) {
        fail(binder.operation.name, "this part of the ensemble starts at sample ", binder.firstSample(),
             ", but the streams of ", owner, " at ", first,
             ". Make the Random with the same firstSample, as a Chunk's random() does");
    }
    binder.operation.randoms.push_back(column.place);
    binder.own("a Random's seed", Handles::buffer(column.seed), false);
}

/// What a view is made of.
struct BoundStreams {
    const RandomSeed* seed;
    std::uint64_t* first;
    std::uint64_t* second;
    SobolTable table;
};

inline BoundStreams bindStreams(Binder& binder, const Streams& streams) {
    const StreamsColumn& column = Handles::column(streams);
    const std::string owner = binder.nextNameOr("a Random");
    binder.perSample(column.states, true, sizeof(std::uint64_t));
    bindSeed(binder, column, owner);
    auto* const first = static_cast<std::uint64_t*>(column.states.memory.get());
    BoundStreams bound{column.seed.data(), first, first + column.states.length, {}};
    if (const auto& directions = column.directions) {
        binder.own("a Sobol's directions", Handles::buffer(*directions), false);
        bound.table = {directions->data(), directions->size() / SobolTable::entriesEach, binder.origin()};
    }
    return bound;
}

}  // namespace eagle::detail
