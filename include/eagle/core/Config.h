// Build settings, and aether's names under eagle.
#pragma once

#include <aether/detail/Config.h>
#include <eagle/core/Version.h>

/// 1 where the CUDA runtime can be called. The CMake target sets it for every file, so that they all agree.
#ifndef EAGLE_CUDA
#ifdef __CUDACC__
#define EAGLE_CUDA 1
#else
#define EAGLE_CUDA 0
#endif
#endif

/// 1 in a file whose bodies are also compiled for the GPU.
#if EAGLE_CUDA && defined(__CUDACC__)
#define EAGLE_GPU_CODE 1
#else
#define EAGLE_GPU_CODE 0  // NOLINT(modernize-macro-to-enum): #if reads it
#endif

namespace eagle {

// A directive, not declarations, so that eagle::sqrt also finds the overloads of number types included later.
using namespace aether;

namespace detail {

/// The base of a type that can be neither copied nor moved.
struct Pinned {
    Pinned() = default;
    Pinned(const Pinned&) = delete;
    Pinned& operator=(const Pinned&) = delete;
};

}  // namespace detail

}  // namespace eagle
