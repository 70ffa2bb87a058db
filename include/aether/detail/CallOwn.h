// Calls a function of the user's own, so that nvcc refuses it if it lacks EAGLE_HD.
#pragma once

#include <aether/detail/Config.h>

namespace aether::detail {

#ifdef __CUDA_ARCH__
// Where these headers count as the system's, as an installed package's do, nvcc says nothing when one of their EAGLE_HD
// functions calls host code. From a function that is for the device alone, such a call is always an error.
template <class Function, class... Arguments>
__device__ __forceinline__ auto callOnGpu(const Function& function, Arguments&&... arguments) {
    return function(static_cast<Arguments&&>(arguments)...);
}
#define EAGLE_CALL_OWN(function, ...) ::aether::detail::callOnGpu(function, __VA_ARGS__)
#else
#define EAGLE_CALL_OWN(function, ...) function(__VA_ARGS__)
#endif

}  // namespace aether::detail
