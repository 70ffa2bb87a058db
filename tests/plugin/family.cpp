// A plugin with records, a stack and a row. Each sample visits a binary tree, and notes the nodes of its lowest level.
#include <eagle/plugin.h>

namespace {

struct Visit {
    EAGLE_HD auto operator()(auto& level, auto& node, auto& seen, auto& later, auto& leaves, auto& visits) const {
        seen.set(level, seen.at(level) + 1);
        visits.add(0, 1);
        const auto splits = level > 0;
        leaves.add(eagle::Vec{node, -node}, !splits);
        later.push(eagle::Vec{level - 1, 2 * node + 1}, splits);
        const auto done = later.empty();
        const auto next = later.pop(!splits && !done);
        level = eagle::select(splits, level - 1, next[0]);
        node = eagle::select(splits, 2 * node, next[1]);
        return done;
    }
};

struct Plant {
    EAGLE_HD void operator()(const auto& index, auto& /*random*/, auto& level, auto& seen) const {
        level = eagle::convert<int>(index % 8);
        seen.set(7, 100);
    }
};

}  // namespace

using Pair = eagle::Vec<int, 2>;

EAGLE_PLUGIN(Visit, eagle::plugin::state<int>("level"), eagle::plugin::output<int>("node"),
             eagle::plugin::row<int, 8>("seen"), eagle::plugin::stack<Pair>("later", 7),
             eagle::plugin::records<Pair>("leaves"), eagle::plugin::tally("visits", 1), eagle::plugin::start<Plant>())
