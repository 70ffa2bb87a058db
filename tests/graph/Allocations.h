// Counts the calls of operator new, on all threads.
#pragma once

#include <cstddef>

namespace support {

std::size_t allocations();

}  // namespace support
