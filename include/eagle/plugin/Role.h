// What a plugin does, and what each of its columns is for. The values are fixed, since plugins store them.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::plugin {

enum class Kind : stl::uint8_t { Once, UntilDone, Ode };

enum class Role : stl::uint8_t { State, Input, Output, Parameter, Table, Index, Random, Tally };

}  // namespace eagle::plugin
