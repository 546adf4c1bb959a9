// Copies between global and shared memory that do not pass through registers.
#pragma once

#include "cuda/ptx/shared_memory.cuh"

namespace cliffless::cuda::ptx {

/// Starts copying one Word to shared memory. Before sm_80, and for 2 bytes, it copies at once.
template <class Word>
__device__ inline void copy_async(SharedAddress shared, char* global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Word) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared),
                 "l"(global)
                 : "memory");
  } else if constexpr (sizeof(Word) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared),
                 "l"(global), "n"(sizeof(Word))
                 : "memory");
  } else
#endif
  {
    element_at<Word>(shared) = element_at<Word>(global);
  }
}

// The two halves of a copy of two bytes, for keeping several in flight. They are assembly because
// nvcc 13.0 never finishes compiling the same loop written with plain loads and stores.

__device__ inline std::uint16_t load_two_bytes(const char* global) {
  std::uint16_t bits = 0;
  asm volatile("ld.global.b16 %0, [%1];" : "=h"(bits) : "l"(global) : "memory");
  return bits;
}

__device__ inline void store_two_bytes(SharedAddress shared, std::uint16_t bits) {
  asm volatile("st.shared.b16 [%0], %1;" ::"r"(shared), "h"(bits) : "memory");
}

/// Waits for this thread's copy_async calls.
__device__ inline void wait_for_async_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace cliffless::cuda::ptx
