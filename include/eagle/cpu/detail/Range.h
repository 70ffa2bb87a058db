// What a loop on one thread needs, without the threads.
#pragma once

#include <cstddef>

namespace eagle::cpu::detail {

struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }
    bool empty() const { return begin >= end; }
};

/// Hides a value from the optimiser. It would otherwise compile a second copy of a body, for full packets or as a
/// vectorised loop, and two copies may fuse multiplies and adds differently.
template <class T> T opaque(T value) {
    asm volatile("" : "+r"(value));
    return value;
}

}  // namespace eagle::cpu::detail
