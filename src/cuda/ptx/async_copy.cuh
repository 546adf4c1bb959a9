// Copies between global and shared memory that do not pass through registers.
#pragma once

#include "cuda/ptx/address.cuh"

namespace cliffless::cuda::ptx {

/// Starts copying one Word to shared memory. Before sm_80, and for 2 bytes, it copies at once.
template <class Word>
__device__ inline void copy_async(SharedAddress shared, GlobalAddress global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Word) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(global) : "memory");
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

/// Starts copying the first `bytes` of an aligned chunk, an even number. It reads no further, and
/// may overwrite the rest of the chunk in shared memory.
__device__ inline void copy_async_part(SharedAddress shared, GlobalAddress global, int bytes) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global),
               "r"(bytes)
               : "memory");
#else
  if (bytes == 16) return copy_async<uint4>(shared, global);
#pragma unroll 1
  for (int at = 0; at < bytes; at += 2) copy_async<std::uint16_t>(shared + at, global + at);
#endif
}

/// Waits for this thread's copy_async calls.
__device__ inline void wait_for_async_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace cliffless::cuda::ptx
