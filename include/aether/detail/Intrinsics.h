// The compiler's intrinsics for this instruction set.
#pragma once

#include <aether/detail/Isa.h>

#ifndef __CUDA_ARCH__

// nvcc 12.4 cannot read the AMX part of g++ 13.3's <immintrin.h>.
#if defined(__AVX512F__) && !(defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ < 13)
#define EAGLE_WHOLE_IMMINTRIN
#endif

#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__SSE2__) && (defined(__clang__) || defined(EAGLE_WHOLE_IMMINTRIN) || defined(_IMMINTRIN_H_INCLUDED))
#include <immintrin.h>
#elif defined(__SSE2__)
// g++'s <immintrin.h> defines every extension, whatever the target, which took a tenth of a small program's build.
// These are its first parts. They ask for its guard, and have their own, so it can still be included later.
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>
// The next two need the one above.
#include <avx2intrin.h>
#include <fmaintrin.h>
#ifdef __AVX512F__
#include <avx512fintrin.h>
// And so do these.
#include <avx512dqintrin.h>
#include <avx512vlintrin.h>
#endif
#undef _IMMINTRIN_H_INCLUDED
#endif
#undef EAGLE_WHOLE_IMMINTRIN

#endif
