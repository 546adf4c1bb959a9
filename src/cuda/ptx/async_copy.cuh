// Copies between global and shared memory that do not pass through registers.
#pragma once

#include "cuda/ptx/address.cuh"

namespace cliffless::cuda::ptx {

/// Starts copying one Word to shared memory. Before sm_80, and for 2 bytes, it copies at once.
template <class Word>
__device__ inline void copy_async(SharedAddress shared, GlobalAddress global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Word) == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(shared), "l"(global)
                 : "memory");
  } else if constexpr (sizeof(Word) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(global),
                 "n"(sizeof(Word))
                 : "memory");
  } else
#endif
  {
    element_at<Word>(shared) = element_at<Word>(global);
  }
}

/// Starts copying 4 bytes if they are `wanted`, and else writes zeros without reading.
__device__ inline void copy_async_or_zero(SharedAddress shared, GlobalAddress global, bool wanted) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared), "l"(global),
               "r"(wanted ? 4 : 0)
               : "memory");
#else
  element_at<std::uint32_t>(shared) = wanted ? element_at<std::uint32_t>(global) : 0;
#endif
}

/// Waits for this thread's copy_async calls.
__device__ inline void wait_for_async_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace cliffless::cuda::ptx
