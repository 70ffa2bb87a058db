// Asks a loop's or a branch's question on a GPU, and sets the graph's conditions.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/graph/detail/Decisions.h>
#include <eagle/run/detail/KernelOrder.h>

#ifdef __CUDACC_RTC__  // which does not read the runtime's headers
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);
#endif

namespace eagle::detail::inline EAGLE_ABI {

template <class Question>
__global__ void decisionKernel(const __grid_constant__ DecisionArguments<Question> arguments) {
    const auto& [question, conditions] = arguments;
    awaitEarlierKernel();
    const bool yes = question();
    cudaGraphSetConditional(conditions.ifYes, yes);
    if (conditions.hasNo) cudaGraphSetConditional(conditions.ifNo, !yes);
}

}  // namespace eagle::detail::inline EAGLE_ABI
