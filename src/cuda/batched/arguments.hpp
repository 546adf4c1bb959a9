// What the staged kernel is launched with.
#pragma once

#include <cstdint>
#include <span>

#include "plan/problem.hpp"
#include "plan/staged.hpp"

namespace cliffless::cuda {

struct StagedOperand {
  Operand global;
  plan::Staging staging;
};

struct StagedArguments {
  StagedOperand operands[3];  ///< a, b, c
  Batch batch;
  Coefficient alpha, beta;
  int m, n, k;
  int matrices_per_block;
  int slots;
  int copying_threads;
  /// These blocks have only spans, which they can load in whole chunks.
  unsigned first_plain_block, end_of_plain_blocks;
  Divisor row_tiles, col_tiles;
  bool bulk;
  bool any_listed;
};

using StagedKernel = void (*)(StagedArguments);

/// Indexed like plan::tiles, and null where a tile is not built. Each type has a file of its own,
/// so that they compile in parallel.
template <Type type>
std::span<const StagedKernel> staged_kernels();

}  // namespace cliffless::cuda
