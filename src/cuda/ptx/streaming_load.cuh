// Loads of data whose neighbours will be wanted next.
#pragma once

#include "cuda/ptx/address.cuh"

namespace cliffless::cuda::ptx {

/// Has the L2 cache fetch the 256 bytes around the element, which memory serves best together.
template <class T>
__device__ inline T load_streaming(GlobalAddress address) {
  T value;
#if __CUDA_ARCH__ >= 800
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read assembly
  if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(address));
  } else if constexpr (sizeof(T) == 4) {
    asm volatile("ld.global.L2::256B.f32 %0, [%1];" : "=f"(value) : "l"(address));
  } else
#endif
  {
    value = element_at<T>(address);
  }
  return value;
}

}  // namespace cliffless::cuda::ptx
