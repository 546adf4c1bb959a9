// Plans for a short k and long columns of c, whose time is the writing of c. A warp gathers 128
// bytes' worth of a's rows into registers, walks along n, and writes its sums in vectors.
//
// Vectors must be aligned, and columns seldom are. But columns a `period` apart start at the same
// place in a sector. So a warp keeps to one such class, and moves its rows up by that misalignment.
#pragma once

#include <string>

#include "device/copy/block_tile_layout.hpp"

namespace cliffless::plan {

inline constexpr int low_rank_longest_k = 32;
inline constexpr int low_rank_warps = 4;  ///< of a block
inline constexpr int low_rank_resident_blocks = 4;

/// A warp's tile of c.
inline constexpr int low_rank_column_bytes = 128;
inline constexpr int low_rank_columns = 16;

struct LowRankPlan {
  int alignment = 0;  ///< of a tile's columns: a sector, unless all start on vectors alike
  int period = 1;     ///< a power of two
  int row_tiles = 1;
  int walks = 1;  ///< through each class of columns
  int steps = 1;  ///< of a walk
  int warps = 1;  ///< of the whole batch
};

std::string describe(const LowRankPlan& plan);

}  // namespace cliffless::plan
