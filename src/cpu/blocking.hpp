// Plans large products: how they are cut into blocks, and what multiplies a block.
#pragma once

#include <cstdint>

#include "gemm/problem.hpp"

namespace cliffless::cpu {

/// A task is one block of one c, over one slice of k. It walks its slice `k` at a time.
struct Blocking {
  bool thin = false;  ///< our own kernels multiply the blocks, and not OpenBLAS
  /// Which operands go through scratch memory, in the accumulator's type.
  bool stages_a = false;
  bool stages_b = false;
  bool stages_c = false;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t slices = 1;  ///< more than 1 only where c has too few blocks for the threads
  int threads = 1;
};

Blocking choose_blocking(const GemmProblem& problem, int threads);

/// The blocks of c in the whole batch.
std::int64_t count_blocks(const GemmProblem& problem, const Blocking& blocking);

}  // namespace cliffless::cpu
