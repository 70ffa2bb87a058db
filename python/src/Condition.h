// The question of a recorded loop or branch, for a number whose type is known only at run time. NVRTC reads this too.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::python {

struct Condition {
    const unsigned char* value = nullptr;  // null for a loop that only counts
    int bytes = 0;
    bool hasSignBit = false;              // a float's, which does not make it differ from zero
    const unsigned* cancelled = nullptr;  // in host memory

    EAGLE_HD bool operator()() const {
        if (cancelled != nullptr && *static_cast<const volatile unsigned*>(cancelled) != 0) return false;
        if (value == nullptr) return true;
        unsigned bits = value[bytes - 1] & (hasSignBit ? 0x7f : 0xff);
        for (int k = 0; k < bytes - 1; ++k) bits |= value[k];
        return bits != 0;
    }
};

}  // namespace eagle::python
