// Hopper's clusters of blocks.
#pragma once

#include "device/ptx/hopper.cuh"

namespace cliffless::cuda::ptx {

/// For all threads of the cluster.
__device__ inline void synchronize_cluster() {
  CLIFFLESS_HOPPER_ASM("barrier.cluster.arrive;\nbarrier.cluster.wait;" :: : "memory");
}

/// The same place in the shared memory of this block of the cluster.
template <class T>
__device__ inline T* in_block_of_cluster(T* own, [[maybe_unused]] unsigned block) {
  CLIFFLESS_HOPPER_ASM("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(block));
  return own;
}

}  // namespace cliffless::cuda::ptx
