// What differs between the compilers that read these headers: g++, clang, nvcc and NVRTC.
#pragma once

#ifdef __CUDACC_RTC__
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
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

// Small fixed loops must unroll at -O2 as well, or their arrays stay in memory.
#if defined(__CUDA_ARCH__)
#define EAGLE_UNROLL _Pragma("unroll")
#elif defined(__NVCC__)
#define EAGLE_UNROLL
#else
#define EAGLE_UNROLL _Pragma("GCC unroll 16")
#endif

namespace aether {

// NVRTC has no std headers. Code that it compiles says stl instead.
#ifdef __CUDACC_RTC__
namespace stl = ::cuda::std;
#else
namespace stl = ::std;
#endif

}  // namespace aether
