#include "findings/occupancy.hpp"

#include <gtest/gtest.h>

#include "support/random.hpp"

#ifdef CLIFFLESS_SAMPLES
#include <cuda_occupancy.h>
#endif

namespace cliffless::findings {
namespace {

Block random_block(test::Random& random) {
  return {.threads = static_cast<int>(random.log_uniform(1, 1100)),
          .registers = static_cast<int>(random.uniform(8, 255)),
          .shared_bytes = random.log_uniform(1, 250'000) - 1,
          .barriers = static_cast<int>(random.log_uniform(1, 16))};
}

TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
#ifndef CLIFFLESS_SAMPLES
  GTEST_SKIP() << "there is no CUDA toolkit";
#else
  test::Random random(1);
  int compared = 0;
  for (const Multiprocessor& multiprocessor : known_multiprocessors()) {
    cudaOccDeviceProp card;
    card.computeMajor = multiprocessor.sm / 10;
    card.computeMinor = multiprocessor.sm % 10;
    card.maxThreadsPerBlock = max_block_threads;
    card.maxThreadsPerMultiprocessor = multiprocessor.warps * warp_size;
    card.regsPerBlock = multiprocessor.block_registers;
    card.regsPerMultiprocessor = multiprocessor.registers;
    card.warpSize = warp_size;
    card.sharedMemPerBlock = 48 << 10;
    card.sharedMemPerMultiprocessor = multiprocessor.shared_bytes;
    card.sharedMemPerBlockOptin = multiprocessor.block_shared_bytes;
    card.reservedSharedMemPerBlock = multiprocessor.reserved_shared_bytes();
    card.numSms = 1;
    for (int trial = 0; trial < 3000; ++trial) {
      const Block block = random_block(random);
      cudaOccFuncAttributes function;
      function.maxThreadsPerBlock = max_block_threads;
      function.numRegs = block.registers;
      function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      function.maxDynamicSharedSizeBytes = multiprocessor.block_shared_bytes;
      function.numBlockBarriers = block.barriers;
      const cudaOccDeviceState state;
      cudaOccResult theirs{};
      // It knows only the cards of its own time.
      if (cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &card, &function, &state, block.threads,
                                                  block.shared_bytes) != CUDA_OCC_SUCCESS)
        continue;
      ++compared;
      ASSERT_EQ(occupancy(multiprocessor, block).blocks, theirs.activeBlocksPerMultiprocessor)
          << "sm_" << multiprocessor.sm << ": " << block.threads << " threads, " << block.registers
          << " registers, " << block.shared_bytes << " bytes, " << block.barriers << " barriers";
    }
  }
  EXPECT_GT(compared, 30'000);
#endif
}

TEST(Occupancy, TheNextStepIsTheLeastCutThatFitsMoreWarps) {
  test::Random random(2);
  int cuts = 0;
  for (const Multiprocessor& multiprocessor : known_multiprocessors()) {
    for (int i = 0; i < 200; ++i) {
      const Block block = random_block(random);
      const auto next = next_step(multiprocessor, block);
      if (!next) continue;
      ASSERT_GT(occupancy(multiprocessor, next->block).warps,
                occupancy(multiprocessor, block).warps);
      Block larger = next->block;
      if (larger.registers < block.registers) {
        ++larger.registers;
      } else if (larger.shared_bytes < block.shared_bytes) {
        ++larger.shared_bytes;
      } else {
        continue;
      }
      ++cuts;
      ASSERT_LT(occupancy(multiprocessor, larger).warps, next->occupancy.warps);
    }
  }
  EXPECT_GT(cuts, 1000);
}

}  // namespace
}  // namespace cliffless::findings
