// Appends a single value to a History, on either back end.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::detail {

struct HistoryStep {
    const char* value;
    stl::uint64_t bytes;
    char* values;
    stl::uint64_t capacity;
    stl::uint64_t* count;  // it goes on beyond the capacity, to tell how much was needed

    EAGLE_HD void operator()() const {
        const stl::uint64_t place = (*count)++;
        for (stl::uint64_t k = 0; k < bytes && place < capacity; ++k) values[place * bytes + k] = value[k];
    }
};

#ifdef __CUDACC__
template <class Step> __global__ void historyKernel(const __grid_constant__ Step step) { step(); }
#endif

}  // namespace eagle::detail
