#include <eagle/plugin.h>

#include "Bodies.h"

EAGLE_PLUGIN(bench::Wander, eagle::plugin::state<double>("x"), eagle::plugin::random("random"),
             eagle::plugin::tally("sides", 2))
