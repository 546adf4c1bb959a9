// For device code that also compiles for the host, where tests and the CPU back end run it.
#pragma once

#ifdef __CUDACC__
#define CLIFFLESS_DEVICE __device__ __forceinline__
#define CLIFFLESS_OUT_OF_LINE __device__ __noinline__
#define CLIFFLESS_UNROLLED _Pragma("unroll")
#define CLIFFLESS_UNROLLED_TWICE _Pragma("unroll 2")
#define CLIFFLESS_UNROLLED_FOUR_TIMES _Pragma("unroll 4")
#define CLIFFLESS_ROLLED _Pragma("unroll 1")
#else
#define CLIFFLESS_DEVICE inline
#define CLIFFLESS_OUT_OF_LINE
#define CLIFFLESS_UNROLLED
#define CLIFFLESS_UNROLLED_TWICE
#define CLIFFLESS_UNROLLED_FOUR_TIMES
#define CLIFFLESS_ROLLED
#endif
