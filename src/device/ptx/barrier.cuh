// Barriers by which warps with different jobs hand each other buffers.
#pragma once

#include <cstdint>

#include "device/ptx/address.cuh"
#include "device/ptx/hopper.cuh"

namespace cliffless::cuda::ptx {

/// A numbered barrier for some of a block's warps. 0 is that of __syncthreads().
template <int number, int threads>
__device__ inline void wait_at_barrier() {
  asm volatile("bar.sync %0, %1;" ::"n"(number), "n"(threads) : "memory");
}

/// One of Hopper's mbarriers. A phase ends when all have arrived, and the bytes that they
/// announced too.
struct Barrier {
  static constexpr int bytes = 8;
  SharedAddress address;

  /// All who share it synchronise before any other use.
  __device__ void initialize([[maybe_unused]] int arrivals) const {
    CLIFFLESS_HOPPER_ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address),
                         "r"(arrivals) : "memory");
    CLIFFLESS_HOPPER_ASM("fence.mbarrier_init.release.cluster;" :: : "memory");
  }

  __device__ void arrive() const {
    CLIFFLESS_HOPPER_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// Arrives once this thread's copy_async calls have landed, and does not wait for that.
  __device__ void arrive_after_copies() const {
    CLIFFLESS_HOPPER_ASM(
        "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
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
