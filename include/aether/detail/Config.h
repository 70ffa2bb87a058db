// What differs between the compilers that read these headers: g++, clang, nvcc and NVRTC.
#pragma once

#ifdef __CUDACC_RTC__
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#else
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#endif

/// Marks a function that runs on both back ends.
#ifdef __CUDACC__
#define EAGLE_HD __host__ __device__
#else
#define EAGLE_HD
#endif

#ifdef __CUDACC__
#define EAGLE_INLINE __host__ __device__ __forceinline__
#else
#define EAGLE_INLINE [[gnu::always_inline]] inline
#endif

// Small fixed loops must unroll at -O2 as well, or their arrays stay in memory. A loop around a body must not.
#if defined(__CUDA_ARCH__)
#define EAGLE_UNROLL _Pragma("unroll")
#define EAGLE_ROLLED _Pragma("unroll 1")
#else
#if defined(__NVCC__)
#pragma nv_diag_suppress 1675  // nvcc does not know these pragmas, but passes them on to the host compiler
#endif
#define EAGLE_UNROLL _Pragma("GCC unroll 16")
#define EAGLE_ROLLED _Pragma("GCC unroll 1")
#endif

namespace aether {

// NVRTC has no std headers. Code that it compiles says stl instead.
#ifdef __CUDACC_RTC__
namespace stl = ::cuda::std;
#else
namespace stl = ::std;
#endif

}  // namespace aether
