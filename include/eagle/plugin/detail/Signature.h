// A number that stands for a plugin's kind and its columns' types, by which two compilers' views of it are compared.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/plugin/Role.h>

namespace eagle::plugin::detail {

struct Signature {
    stl::uint64_t value;

    EAGLE_HD constexpr Signature(bool untilDone, bool hasStart) : value(1 + 2 * int{untilDone} + 4 * int{hasStart}) {}

    EAGLE_HD constexpr void add(Role role, NumberType type, int components) {
        constexpr stl::uint64_t prime = 0x100000001B3;
        value = ((value * prime + static_cast<int>(role)) * prime + static_cast<int>(type)) * prime + components;
    }
};

}  // namespace eagle::plugin::detail
