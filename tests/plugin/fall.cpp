// A plugin that is run until done: a drop with drag.
#include <eagle/plugin.h>

namespace {

struct Fall {
    EAGLE_HD auto operator()(auto& height, auto& speed, const auto& drag, const auto& dt) const {
        speed += (9.81 - drag * speed * speed) * dt;
        height = eagle::select(height > speed * dt, height - speed * dt, 0.0);
        return height <= 0.0;
    }
};

}  // namespace

EAGLE_PLUGIN(Fall, eagle::plugin::state<double>("height"), eagle::plugin::state<double>("speed"),
             eagle::plugin::input<double>("drag"), eagle::plugin::parameter<double>("dt"))
