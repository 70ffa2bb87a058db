// A column that gives each sample its own stream of random numbers.
#pragma once

#include <eagle/random/detail/RandomView.h>
#include <eagle/random/detail/Zero.h>

#include <optional>

namespace eagle {
namespace detail {

template <class T> struct RandomColumn {
    Buffer counters;  // each sample's number of draws, and then each sample's shift
    Scalar<RandomSeed> seed;
    std::shared_ptr<RandomPlace> place;  // as last given
};

}  // namespace detail

/// A cheap shared handle. A sample's numbers depend on the seed, the stream and its index alone. Each call, and each
/// replay, goes on from where the last one stopped.
class Random {
public:
    /// The samples have the indices from `firstSample` on, which lets an ensemble be run in parts.
    Random(const Device& device, std::size_t size, std::uint64_t seed, std::uint64_t stream = 0,
           std::uint64_t firstSample = 0)
        : column_(std::make_shared<const Column>(
              Column{detail::Buffer::allocate("Random", device, size, 2 * sizeof(std::uint64_t), true),
                     Scalar<detail::RandomSeed>(device, seedFor("Random", size, {{seed, stream}, firstSample})),
                     std::make_shared<Place>(Place{{seed, stream}, firstSample})})) {}

    std::size_t size() const { return column_->counters.length; }
    const Device& device() const { return column_->counters.device; }

    /// Starts every sample afresh, in order with the device's other work, also for calls that are already recorded.
    /// What is left out stays as it was last given.
    void reseed(std::uint64_t seed, std::optional<std::uint64_t> stream = std::nullopt,
                std::optional<std::uint64_t> firstSample = std::nullopt) const {
        constexpr const char* operation = "Random::reseed";
        const Place place{{seed, stream.value_or(column_->place->seed.stream)},
                          firstSample.value_or(column_->place->firstSample)};
        column_->counters.announceWrite(operation);
        column_->seed.upload(seedFor(operation, size(), place));
        detail::setToZero(operation, device(), "the Random", column_->counters);
        *column_->place = place;
    }

    /// The same streams as a column whose variates are of type T. A plain Random column gives doubles.
    template <class T> detail::RandomColumn<T> as() const {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "variates are float or double");
        return {column_->counters, column_->seed, column_->place};
    }

private:
    using Column = detail::RandomColumn<double>;
    using Place = detail::RandomPlace;

    static detail::RandomSeed seedFor(const char* operation, std::size_t size, Place place) {
        if (size > 0 && size - 1 > UINT64_MAX - place.firstSample) {
            detail::fail(operation, size, " samples from index ", place.firstSample, " on would pass the last index, ",
                         UINT64_MAX, "; was firstSample negative?");
        }
        // The fraction of √2, whose multiples keep well away from whole numbers, and so from each other's seeds.
        constexpr std::uint64_t streamSpacing = 0x6A09E667F3BCC909;
        return {detail::PhiloxKey::from(place.seed.value + place.seed.stream * streamSpacing), place.firstSample};
    }

    detail::Shared<const Column> column_;
};

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

/// For work that reads a Random's seed, which on a later part of an ensemble must start where that part does.
template <class T> void bindSeed(Binder& binder, const RandomColumn<T>& column, const std::string& owner) {
    const std::uint64_t first = column.place->firstSample;
    if (binder.firstSample() != 0 && first != binder.firstSample()) {
        fail(binder.operation.name, "this part of the ensemble starts at sample ", binder.firstSample(),
             ", but the streams of ", owner, " at ", first,
             ". Make the Random with the same firstSample, as a Chunk's random() does");
    }
    binder.operation.randoms.push_back(column.place);
    binder.own("a Random's seed", Handles::buffer(column.seed), false);
}

template <class T> RandomView<T> viewOf(Binder& binder, const RandomColumn<T>& column) {
    const std::string owner = binder.nextNameOr("a Random");
    binder.perSample(column.counters, true, sizeof(std::uint64_t));
    bindSeed(binder, column, owner);
    auto* const draws = static_cast<std::uint64_t*>(column.counters.memory.get());
    return {column.seed.data(), draws, draws + column.counters.length, column.counters.length};
}

inline RandomView<double> viewOf(Binder& binder, const Random& random) { return viewOf(binder, random.as<double>()); }

}  // namespace eagle::detail::inline EAGLE_ABI
