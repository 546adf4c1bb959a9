// What the kernels get: the problem, and where and how a block keeps its part of it.
#pragma once

#include <cstdint>

#include "linalg/problem.hpp"
#include "support/divisor.hpp"

namespace cliffless::linalg {

/// How a block moves one operand. A segment is a row or a column, whichever is the denser in
/// global memory. A thread keeps its place in a segment, and walks through the segments of one
/// matrix, or if the matrices are evenly spaced perhaps through the same segment of all.
struct Transfer {
  // In shared memory. These count bytes, and so do the strides.
  int start = 0;
  int matrix_bytes = 0;
  int element_step = 0, segment_step = 0;
  int table = 0;  ///< of the matrices' addresses

  // In global memory.
  bool is_listed = false;  ///< in that table, since there is no one stride between the matrices
  bool by_rows = false;
  std::uint64_t address = 0;
  std::int64_t matrix_stride = 0, element_stride = 0, segment_stride = 0;

  bool walks_matrices = false;
  int most_places = 0;   ///< from which threads walk; 0 if nothing moves
  int first_thread = 0;  ///< so that small operands load side by side, in different warps
  int segments = 0;
  Divisor length;  ///< of a segment
  Divisor all_segments, segments_at_once, matrices_at_once;
};

struct Arguments {
  Problem problem;
  int side = 0;
  Divisor matrices;  ///< of a block
  int threads_of_matrix = 1;
  int columns = 0;           ///< of the right-hand sides, at a time
  int column_splits = 1;     ///< blocks that share out the right-hand sides of the same matrices
  Divisor columns_of_group;  ///< that it solves for at once
  Divisor lanes;             ///< of a group
  int groups_of_warp = 0;
  bool lists_addresses = false;
  int resident_matrices = 0;  ///< about as many as the whole card works on at once
  int statuses = 0;           ///< in shared memory: each matrix's info
  Transfer a, b, pivots, result, reals;
};

}  // namespace cliffless::linalg
