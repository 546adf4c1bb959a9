// Plans for the persistent kernel, which keeps Hopper's f64 tensor cores busy at any size, strides
// and alignment. A block has a multiprocessor to itself, and takes block tiles of c in turn. It has
// four teams of four warps: one loads panels of a and b into a ring, two multiply them, and one
// moves c. So the tensor cores wait for memory neither as a block tile starts nor as it ends.
#pragma once

#include <string>

#include "gemm/general/plan.hpp"

namespace cliffless::plan {

inline constexpr int team_warps = 4;  ///< one on each of a multiprocessor's schedulers
inline constexpr int team_threads = team_warps * warp_size;
inline constexpr int multiplying_warps = 2 * team_warps;

/// Warps share a block tile in whole MMAs, and each holds up to four by four of them.
inline constexpr MmaShape persistent_mma = mma_shape_of(sizeof(double));
inline constexpr int persistent_mmas = 4;

/// A step takes this much of each row of a and each column of b.
inline constexpr int step_bytes = 128;

/// Of a panel's rows in shared memory. With one spare element, no access has a bank conflict.
constexpr int panel_pitch(int element_bytes) { return step_bytes + element_bytes; }

inline constexpr int persistent_max_stages = 7;

/// Shared memory starts with two barriers for c, two for each stage, and a word for c's address.
inline constexpr int persistent_ring_at = (1 + persistent_max_stages + 1) * vector_bytes;

/// Two warps that share tensor cores take opposite parts of the block tile, which evens their work.
CLIFFLESS_HOST_DEVICE constexpr int part_for(int team, int scheduler) {
  return team == 0 ? scheduler : multiplying_warps - 1 - scheduler;
}

/// Of a, or of bᵀ, in bytes.
struct PanelStrides {
  std::int64_t down = 0, along = 0;  ///< to the next row, and to the next of k
  bool follows_k = false;
};

/// It is for the transpose of the given problem, since a warp holds neighbours in a row of c.
struct PersistentPlan {
  int rows = 0, cols = 0;  ///< of a block tile
  Divisor row_warps, col_warps;
  int whole_steps = 0;
  int last_depth = 0;  ///< what those leave of k
  PanelStrides a, b;
  int stages = 0;
  int stage_bytes = 0;
  int shared_bytes = 0;  ///< until c is laid out, the most that it may take
  BlockTile c = {};

  [[nodiscard]] CLIFFLESS_HOST_DEVICE int c_at() const {
    return persistent_ring_at + stages * stage_bytes;
  }
};

std::string describe(const PersistentPlan& plan);

}  // namespace cliffless::plan
