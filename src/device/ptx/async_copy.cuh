// Copies between global and shared memory that do not pass through registers.
#pragma once

#include "device/ptx/address.cuh"

namespace cliffless::cuda::ptx {

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_async_copies = true;
#else
inline constexpr bool has_async_copies = false;
#endif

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

/// Starts copying a Word's first `bytes`, which may be none, and writes zeros for the rest.
template <class Word>
__device__ inline void copy_async_padded(SharedAddress shared, GlobalAddress global, int bytes) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Word) == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared),
                 "l"(global), "r"(bytes)
                 : "memory");
  } else if constexpr (sizeof(Word) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(global),
                 "n"(sizeof(Word)), "r"(bytes)
                 : "memory");
  } else
#endif
  {
    element_at<Word>(shared) = bytes == sizeof(Word) ? element_at<Word>(global) : Word{};
    if constexpr (sizeof(Word) == 16) {
#pragma unroll 1
      for (int at = 0; at < bytes % 16; at += 2)
        element_at<std::uint16_t>(shared + at) = element_at<std::uint16_t>(global + at);
    }
  }
}

/// Starts copying a Word through the L1 cache, or writes zero and reads nothing. It needs sm_80.
template <class Word>
__device__ inline void copy_async_or_zero([[maybe_unused]] SharedAddress shared,
                                          [[maybe_unused]] GlobalAddress global,
                                          [[maybe_unused]] bool is_zero) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{\n"
      ".reg .pred zero;\n"
      "setp.ne.b32 zero, %3, 0;\n"
      "cp.async.ca.shared.global [%0], [%1], %2, zero;\n"
      "}" ::"r"(shared),
      "l"(global), "n"(sizeof(Word)), "r"(int{is_zero})
      : "memory");
#endif
}

__device__ inline void prefetch_to_l2(GlobalAddress global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/// This thread's copies since the last such call make a group.
__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but the last `running` groups, which are at most `most`.
template <int most>
__device__ inline void wait_for_copy_groups([[maybe_unused]] int running) {
#if __CUDA_ARCH__ >= 800
  if constexpr (most > 0) {
    if (running < most) return wait_for_copy_groups<most - 1>(running);
  }
  asm volatile("cp.async.wait_group %0;" ::"n"(most) : "memory");
#endif
}

/// Waits for this thread's copy_async calls.
__device__ inline void wait_for_async_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace cliffless::cuda::ptx
