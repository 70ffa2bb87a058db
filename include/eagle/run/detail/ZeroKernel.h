// Zeroes GPU memory. In a graph a kernel starts sooner than a fill, and CUDA can switch it off reliably.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/run/detail/KernelOrder.h>
#include <eagle/run/detail/Run.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Word> __global__ void zeroKernel(const __grid_constant__ ZeroArguments arguments) {
    const stl::size_t thread = stl::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const stl::size_t words = arguments.bytes / sizeof(Word);
    Word* const whole = static_cast<Word*>(arguments.start);
    awaitEarlierKernel();
    if (thread < words) whole[thread] = Word{};
    if (thread < arguments.bytes % sizeof(Word)) reinterpret_cast<unsigned char*>(whole + words)[thread] = 0;
}

}  // namespace eagle::detail::inline EAGLE_ABI
