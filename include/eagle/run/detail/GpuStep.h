// The innermost loop of the GPU scheduler: one thread steps its sample through a burst.
//
// For a body that may be unrolled, it first tries the next steps on a copy, of which the compiler keeps only the test
// for the end. If none of them ends the sample, they run with no tests between them.
#pragma once

#include <eagle/run/detail/Job.h>

namespace eagle::detail::inline EAGLE_ABI {

/// Makes the optimiser take a value for a new one. It costs no instruction.
template <class T> __device__ void disguise([[maybe_unused]] T& value) {
    EAGLE_UNROLL
    for (int k = 0; k < componentCount<T>; ++k) {
        if constexpr (stl::is_same_v<Component<T>, double>) asm volatile("" : "+d"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, unsigned>) asm volatile("" : "+r"(component(value, k)));
        if constexpr (stl::is_same_v<Component<T>, float>) asm volatile("" : "+f"(component(value, k)));
    }
}

/// `left-- != 0` in one instruction, where the compiler takes two.
__device__ inline bool countDown(unsigned& left) {
    unsigned carry = 0;
    asm("{add.cc.u32 %0, %0, -1; addc.u32 %1, 0, 0;}" : "+r"(left), "=r"(carry));
    return carry != 0;
}

/// Tries the next steps on a spare copy of the sample. The compiler keeps only the work that the answer depends on,
/// which for a body that counts its steps is one comparison.
template <unsigned Steps, class Job> __device__ bool endsWithin(const Job& job, typename Job::template State<1> spare) {
    Job::markSpare(spare);
    EAGLE_UNROLL
    for (unsigned k = 0; k < Steps; ++k) {
        if (hasEnded(job.template call<1>(spare))) return true;
    }
    return false;
}

/// Steps a lane until it ends, or `left` has been counted down past zero. An ordinary body has one call site, since a
/// second compiled copy might round differently.
template <class Job>
__device__ Status stepLane(const Job& job, typename Job::template State<1>& state, unsigned& left) {
    decltype(job.template call<1>(state)) result;
    unsigned goesOn = 0;

    // nvcc saves registers by computing values again from their inputs, which keeps those alive through the loop. So it
    // may not see that the read-only columns live on, which is worth 9% on the oscillators, nor why a lane goes on.
    const auto before = state;
    Job::eachReadOnly(state, before, [](auto&& copy, const auto&) { disguise(copy); });
    if constexpr (constexpr unsigned stride = unrolledSteps<Job>(); stride > 1) {
        EAGLE_ROLLED
        for (; left >= stride && !endsWithin<stride>(job, state); left -= stride) {
            EAGLE_UNROLL
            for (unsigned k = 0; k < stride; ++k) job.template call<1>(state);
        }
    }
    EAGLE_ROLLED
    do {
        result = job.template call<1>(state);
        goesOn = !hasEnded(result);
        asm("" : "+r"(goesOn));  // not volatile, or the body's loads could not leave the loop
    } while (countDown(left) & (goesOn != 0));
    Job::eachReadOnly(state, before, [](auto&& copy, const auto& original) { copy = original; });

    if constexpr (isStatus<decltype(result)>) {
        return result;
    } else {
        return goesOn != 0 ? Status::Running : Status::Done;
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI
