// A plugin that runs until done, with random numbers, an output that it counts in, and samples that fail.
#include <eagle/plugin.h>

namespace {

struct Stroll {
    EAGLE_HD auto operator()(auto& place, const auto& length, auto& random, auto& moves) const {
        place += random.normal();
        moves += 1;
        return eagle::select(length < 0, eagle::Status::NonFinite,
                             eagle::select(moves >= length, eagle::Status::Done, eagle::Status::Running));
    }
};

/// Every tenth sample fails.
struct Lengths {
    EAGLE_HD void operator()(const auto& index, auto& /*random*/, auto& /*place*/, auto& length) const {
        length = eagle::select(index % 10 == 9, -1000, eagle::convert<int>(index % 10) + 1);
    }
};

}  // namespace

EAGLE_PLUGIN(Stroll, eagle::plugin::state<double>("place"), eagle::plugin::input<int>("length"),
             eagle::plugin::random("random"), eagle::plugin::output<int>("moves"), eagle::plugin::start<Lengths>())
