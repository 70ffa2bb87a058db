#include <eagle/plugin.h>

#include "Bodies.h"

EAGLE_PLUGIN(bench::AddMultiple, eagle::plugin::state<double>("y"), eagle::plugin::input<double>("x"),
             eagle::plugin::parameter<double>("a"))
