// A plugin that runs until done, and counts its steps in a variable that is not stored.
#include <eagle/plugin.h>

namespace {

struct Count {
    EAGLE_HD auto operator()(auto& sum, auto& left) const {
        sum += left;
        return (left -= 1) == 0;
    }
};

}  // namespace

EAGLE_PLUGIN(Count, eagle::plugin::state<int>("sum"), eagle::plugin::local<int>("left"))
