// Hopper's clusters of blocks, and the barriers by which they share a ring of buffers.
#pragma once

#include <cstdint>

#include "device/ptx/address.cuh"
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

/// An mbarrier in shared memory. A phase ends when all have arrived, and the bytes that they
/// announced too.
struct Barrier {
  static constexpr int bytes = 8;
  SharedAddress address;

  /// The cluster synchronises before any other use.
  __device__ void initialize([[maybe_unused]] int arrivals) const {
    CLIFFLESS_HOPPER_ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address),
                         "r"(arrivals) : "memory");
    CLIFFLESS_HOPPER_ASM("fence.mbarrier_init.release.cluster;" :: : "memory");
  }

  __device__ void arrive_announcing([[maybe_unused]] int count) const {
    CLIFFLESS_HOPPER_ASM("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address),
                         "r"(count) : "memory");
  }

  /// At its twin in this block of the cluster.
  __device__ void arrive_in([[maybe_unused]] unsigned block) const {
    CLIFFLESS_HOPPER_ASM(
        "{\n"
        ".reg .b32 twin;\n"
        "mapa.shared::cluster.u32 twin, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [twin];\n"
        "}" ::"r"(address),
        "r"(block) : "memory");
  }

  /// For the end of the last phase with this parity.
  __device__ void wait([[maybe_unused]] int parity) const {
    CLIFFLESS_HOPPER_ASM(
        "{\n"
        ".reg .pred done;\n"
        "waiting: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra waiting;\n"
        "}" ::"r"(address),
        "r"(parity) : "memory");
  }

  /// Starts a bulk copy (TMA), whose bytes count towards this barrier.
  __device__ void fetch([[maybe_unused]] SharedAddress to, [[maybe_unused]] const void* from,
                        [[maybe_unused]] int count) const {
    CLIFFLESS_HOPPER_ASM(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(to),
        "l"(from), "r"(count), "r"(address) : "memory");
  }

  /// The same, multicast to the same place in both blocks of a pair.
  __device__ void fetch_for_pair([[maybe_unused]] SharedAddress to,
                                 [[maybe_unused]] const void* from,
                                 [[maybe_unused]] int count) const {
    CLIFFLESS_HOPPER_ASM(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
        "[%0], [%1], %2, [%3], %4;" ::"r"(to),
        "l"(from), "r"(count), "r"(address), "h"(std::uint16_t{0b11}) : "memory");
  }
};

}  // namespace cliffless::cuda::ptx
