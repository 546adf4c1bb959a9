// Plans for products that take only microseconds. Their time is mostly the wait for memory, so
// warps gather their tiles' fragments straight from there, all at once, and nothing is staged.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "device/mma/shapes.hpp"
#include "gemm/problem.hpp"

namespace cliffless::plan {

inline constexpr std::array direct_tiles = {Tile{Unit::tensor, 16, 8}, Tile{Unit::tensor, 16, 16}};

/// Those that are built for the type.
constexpr int direct_tile_count(Type type) { return is_complex(type) ? 1 : direct_tiles.size(); }

/// A warp loads this much of k before it uses any.
constexpr int direct_depth_in_flight(int element_bytes) { return element_bytes == 16 ? 16 : 32; }

inline constexpr int direct_max_warps = 16;
inline constexpr int direct_max_cluster_blocks = 8;

/// The warps of a block take several tiles of c, or share the k of one in slices, and so may
/// the blocks of a cluster. Under split-K a single product becomes a batch, with a matrix of
/// partial sums for each split.
struct DirectPlan {
  int tile = 0;  ///< an index into `direct_tiles`
  int row_tiles = 1, col_tiles = 1;
  int tiles = 1;  ///< of the whole batch
  int tiles_per_block = 1;
  int k_slices = 1;
  int slice_depth = 0;
  int cluster_blocks = 1;  ///< a power of two
  int k_splits = 1;
  std::size_t scratch_bytes = 0;

  [[nodiscard]] int blocks() const { return ceil_div(tiles, tiles_per_block) * cluster_blocks; }
};

/// The kernel knows one dimension of a batch, and finds its way within a matrix by 32 bits.
bool has_simple_addresses(const GemmProblem& problem);

std::string describe(const DirectPlan& plan);

}  // namespace cliffless::plan
