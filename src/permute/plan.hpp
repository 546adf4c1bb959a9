// Plans for transposing on a GPU. The tiled kernel loads a block tile of the input to shared memory
// in whole vectors, and gathers each vector of the output from there. Distances are in bytes.
#pragma once

#include <cstdint>

#include "cliffless/plan.hpp"
#include "core/card.hpp"
#include "permute/problem.hpp"
#include "support/divisor.hpp"

namespace cliffless::plan {

inline constexpr int transpose_threads = 256;

/// How a block tile is cut into runs that are contiguous in global memory.
struct Segments {
  bool flat = false;     ///< the whole block tile is one run
  Divisor vectors = {};  ///< that a run can touch
  Divisor per_matrix = {};
};

struct TransposePlan {
  const char* obstacle = nullptr;  ///< why elements must go one by one; null if they need not

  // A block tile has this many of i, of j and of matrices. Only whole matrices share one.
  int length = 0, lines = 0, matrices = 1;
  std::int64_t tiles_along = 0, tiles_across = 0;

  /// Each output line moves its cuts between block tiles back to a sector boundary, so that no two
  /// blocks write parts of one sector. A block tile so needs this many input lines from before its
  /// own.
  int halo = 0;

  Segments in = {}, out = {};
  bool starts_aligned = false;  ///< every run of the output does
  Divisor longest_end = {};     ///< the elements that whole vectors can leave at an end of one
  Divisor matrix_elements = {};
  int line_pitch = 0, matrix_pitch = 0;  ///< of the input in shared memory

  /// A warp gathers from vectors a fixed distance apart. They fall in different banks because the
  /// address bits that this distance changes are folded into those that choose the vector's banks.
  int swizzle_shift = 0, swizzle_mask = 0;
  int tile_bytes =
      0;  ///< of shared memory; in place, a block takes a block tile and its mirror image
  int least_shared_bytes = 0;  ///< of a block, to limit those on a multiprocessor
};

TransposePlan plan_transpose(const TransposeProblem& problem, const Card& card);

Plan describe(const TransposePlan& plan);

/// Whether a program would gain by it, in place of cuBLAS's geam.
bool beats_cublas(const TransposePlan& plan, const TransposeProblem& problem);

}  // namespace cliffless::plan
