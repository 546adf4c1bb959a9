// Plans for the general kernel: any size, strides and alignment. A block keeps a block tile of c in
// registers, and panels of a and b pass through a ring in shared memory. Warps multiply them, or
// warpgroups (gemm/warpgroup/).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/card.hpp"
#include "device/copy/block_tile_layout.hpp"

namespace cliffless::plan {

/// The most of c that a warp of one kernel can hold, and the warps whose registers then fit.
struct WarpShape {
  Tile tile;
  int max_warps;
  int resident_warps;
};

inline constexpr int general_max_stages = 3;

inline constexpr WarpShape shape_without_tensor_cores{{Unit::fma, 32, 32}, 8, 16};
inline constexpr std::array half_warp_shapes = {shape_without_tensor_cores,
                                                WarpShape{{Unit::tensor, 32, 32}, 8, 24},
                                                WarpShape{{Unit::tensor, 64, 32}, 8, 16}};
inline constexpr std::array wide_warp_shapes = {
    shape_without_tensor_cores, WarpShape{{Unit::tensor, 32, 16}, 8, 24},
    WarpShape{{Unit::tensor, 32, 32}, 8, 16}, WarpShape{{Unit::tensor, 48, 32}, 6, 12}};
inline constexpr std::array c64_warp_shapes = {WarpShape{{Unit::fma, 32, 16}, 8, 16},
                                               WarpShape{{Unit::tensor, 16, 16}, 8, 24},
                                               WarpShape{{Unit::tensor, 32, 16}, 8, 16}};
inline constexpr std::array c128_warp_shapes = {WarpShape{{Unit::fma, 32, 16}, 6, 12},
                                                WarpShape{{Unit::tensor, 16, 16}, 8, 24},
                                                WarpShape{{Unit::tensor, 32, 16}, 6, 12}};

constexpr std::span<const WarpShape> warp_shapes(Type type) {
  if (is_complex(type)) return type == Type::c64 ? c64_warp_shapes : c128_warp_shapes;
  if (is_16_bit(type)) return half_warp_shapes;
  return wide_warp_shapes;
}

/// Warps share a block tile of c in units of this size, and go along k by this depth.
struct MmaShape {
  int rows, cols, depth;
};

CLIFFLESS_HOST_DEVICE constexpr MmaShape mma_shape_of(int element_bytes) {
  return element_bytes == 2 ? MmaShape{16, 16, 16} : MmaShape{16, 8, 4};
}

/// One step's part of a, or of bᵀ. Each line has a slot of its own in shared memory. Distances are
/// in bytes: pitches there, and strides in global memory.
struct Panel {
  bool lines_follow_k = false;
  /// An element's, or a vector's. In vectors, a line keeps its address modulo 16: its misalignment.
  int word_bytes = 0;
  int misalignment_mask = 0;  ///< 0 if no line has a misalignment
  int misalignment_step = 0;  ///< from one line to the next
  int bytes = 0;
  int pitch = 0, side_pitch = 0, depth_pitch = 0;
  std::int64_t line_stride = 0, word_stride = 0, step_stride = 0;
  std::int64_t lowest = 0, highest = 0;  ///< see reach_of
  std::uint32_t reach = 0;  ///< from its first line up to its last, or the most that fits

  // The block's threads form a grid, of a line's words by lines, which moves down.
  Divisor words = {};
  int lines_at_once = 0;  ///< 0 if there are too few threads
  int pass_pitch = 0;
  std::int64_t pass_stride = 0;
};

/// What a plan is chosen from.
struct GeneralShape {
  int warp_shape = 0;  ///< an index into warp_shapes
  int row_warps = 1, col_warps = 1;
  int rows = 0, cols = 0, depth = 0;  ///< a step's share of m, n and k
  int stages = 1;
  int k_splits = 1;
  int warpgroups =
      0;  ///< if not 0 they multiply, and warp_shape means nothing: see gemm/warpgroup/
};

/// It is for the transpose of the given problem, since a warp holds neighbours in a row of c.
struct GeneralPlan {
  GeneralShape shape;
  Divisor row_warps, col_warps;
  int threads = 0;
  int shared_bytes = 0;
  std::int64_t row_blocks = 1, col_blocks = 1;
  int steps = 1;  ///< of all splits
  int split_steps = 1;
  int last_depth = 0;
  int stage_bytes = 0, ring_bytes = 0;
  int c_at = 0;  ///< in shared memory
  Panel a, b;
  BlockTile c;
  std::size_t scratch_bytes = 0;
};

/// Of all splits and matrices.
inline std::int64_t block_tiles_of(const GeneralPlan& plan, const GemmProblem& problem) {
  return plan.row_blocks * plan.col_blocks * plan.shape.k_splits * problem.batch.total;
}

/// For sums as tensor cores leave them (warp_sums.cuh).
BlockTile lay_out_tile_of_c(const GemmProblem& problem, int rows, int cols, int threads);

/// What that takes at most, however its rows come to be padded.
int most_bytes_for_tile_of_c(const GemmProblem& problem, int rows, int cols);

GeneralPlan lay_out_general(const GemmProblem& given, const GeneralShape& shape);

/// The same for the transposed problem, but without c's block tile, which takes long to lay out.
/// shared_bytes has no room for its padding.
GeneralPlan outline_general(const GemmProblem& problem, const GeneralShape& shape);

/// Whether a block holds that outline, however c's rows come to be padded.
bool surely_fits(const GeneralPlan& outline, const GemmProblem& problem, const Card& card);

/// The size of equal parts of `length`, rounded up to whole `unit`s, and at most `most`.
int padded_part(std::int64_t length, int most, int unit);

/// That split-K aims at for each multiprocessor.
inline constexpr std::array blocks_for_split_k = {0, 1, 2, 4};

/// A walk along k is a number of splits and a number of stages.
constexpr int walk_choices(int most_stages) {
  return blocks_for_split_k.size() * (most_stages - 1);
}

/// Returns false if k is too long.
bool set_walk(GeneralShape& shape, int walk, const GemmProblem& problem, const Card& card,
              std::size_t scratch_bytes);

/// Whether the lines of a block tile of c start or end within a sector.
bool has_ragged_ends(const GemmProblem& problem, const GeneralPlan& plan);

/// The share of blocks that meet a vector which an operand fills only in part, and copy it slowly.
double share_at_ragged_edges(const GemmProblem& problem, const GeneralPlan& plan);

std::string describe(const GeneralPlan& plan);

}  // namespace cliffless::plan
