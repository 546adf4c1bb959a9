// Bulk copies (TMA): one thread moves a contiguous segment.
// Addresses and sizes are multiples of 16.
#pragma once

#include "device/ptx/address.cuh"
#include "device/ptx/hopper.cuh"

// For sm_120, a load to the cluster's memory becomes a call into the driver, which then takes
// gigabytes for its stacks. Only CUDA 12.8 and newer know the other form, and that card.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define CLIFFLESS_BULK_LOAD "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
#else
#define CLIFFLESS_BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#endif

namespace cliffless::cuda::ptx {

inline constexpr bool has_bulk_copies = is_hopper;

/// Orders this thread's shared-memory writes before TMA's or a warpgroup's reads.
__device__ inline void fence_for_bulk_copies() {
  CLIFFLESS_HOPPER_ASM("fence.proxy.async.shared::cta;" :: : "memory");
}

/// Prepares a barrier for one round of bulk_load calls by this thread.
__device__ inline void open_bulk_loads([[maybe_unused]] SharedAddress barrier) {
  CLIFFLESS_HOPPER_ASM("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
  CLIFFLESS_HOPPER_ASM("fence.mbarrier_init.release.cluster;" :: : "memory");
}

__device__ inline void bulk_load([[maybe_unused]] SharedAddress shared,
                                 [[maybe_unused]] GlobalAddress global, [[maybe_unused]] int bytes,
                                 [[maybe_unused]] SharedAddress barrier) {
  CLIFFLESS_HOPPER_ASM("mbarrier.expect_tx.shared::cta.b64 [%3], %2;\n" CLIFFLESS_BULK_LOAD
                       " [%0], [%1], %2, [%3];" ::"r"(shared),
                       "l"(global), "r"(bytes), "r"(barrier) : "memory");
}

__device__ inline void wait_for_bulk_loads([[maybe_unused]] SharedAddress barrier) {
  CLIFFLESS_HOPPER_ASM(
      "{\n"
      ".reg .pred done;\n"
      "mbarrier.arrive.shared::cta.b64 _, [%0];\n"
      "waiting: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0;\n"
      "@!done bra waiting;\n"
      "}" ::"r"(barrier) : "memory");
}

__device__ inline void bulk_store([[maybe_unused]] GlobalAddress global,
                                  [[maybe_unused]] SharedAddress shared,
                                  [[maybe_unused]] int bytes) {
  CLIFFLESS_HOPPER_ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(global),
                       "r"(shared), "r"(bytes) : "memory");
}

/// Returns once this thread's bulk stores have read their shared memory, so that the block may end.
__device__ inline void wait_for_bulk_stores() {
  CLIFFLESS_HOPPER_ASM(
      "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" :: : "memory");
}

}  // namespace cliffless::cuda::ptx
