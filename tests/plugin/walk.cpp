// A plugin that runs once, with most kinds of column and a starting body.
#include <eagle/plugin.h>

namespace {

struct Walk {
    EAGLE_HD void operator()(auto& position, const auto& zone, const auto& scale, const auto& wind, const auto& weights,
                             const auto& index, auto& random, auto& visits, auto& number, auto& outside) const {
        position[0] += scale * random.normal() + wind[0];
        position[1] += wind[1];
        visits.add(zone, weights.at(zone));
        number += index;
        outside = position[0] > 1.0;
    }
};

struct Scatter {
    EAGLE_HD void operator()(const auto& index, auto& random, auto& position, auto& zone, const auto& scale,
                             const auto& /*wind*/, const auto& /*weights*/) const {
        position[0] = scale * random.uniform();
        position[1] = eagle::convert<double>(index);
        zone = eagle::convert<int>(index % 4);
    }
};

}  // namespace

EAGLE_PLUGIN(Walk, eagle::plugin::state<eagle::Vec<double, 2>>("position"), eagle::plugin::input<int>("zone"),
             eagle::plugin::parameter<float>("scale", 0.5F),
             eagle::plugin::parameter<eagle::Vec<double, 2>>("wind", {0, -1}), eagle::plugin::table<double>("weights"),
             eagle::plugin::index("index"), eagle::plugin::random("random"),
             eagle::plugin::tally("visits", 4, {.resolution = 1e-6, .batches = 7}),
             eagle::plugin::output<std::uint64_t>("number"), eagle::plugin::output<bool>("outside"),
             eagle::plugin::start<Scatter>())
