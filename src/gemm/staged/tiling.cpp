#include "gemm/staged/tiling.hpp"

#include <algorithm>

namespace cliffless::plan {

Tiling lay_tile(const GemmProblem& problem, int tile, bool transposed) {
  const Tile shape = tiles[tile];
  const auto m = static_cast<int>(transposed ? problem.n : problem.m);
  const auto n = static_cast<int>(transposed ? problem.m : problem.n);
  const auto k = static_cast<int>(problem.k);
  const bool is_half = is_16_bit(problem.type);
  const bool is_fma = shape.unit == Unit::fma;

  // For one thread.
  const int a_lines = is_fma ? shape.rows : shape.rows / 8;
  const int b_lines = is_fma ? shape.cols : shape.cols / 8;
  const int sums = shape.rows * shape.cols / shape.threads();
  const int steps = is_fma ? k : ceil_div(k, is_half ? 8 : 4);
  const bool is_aligned = shape.unit == Unit::aligned;
  const int loads_per_line = shape.unit == Unit::tensor && is_half ? 2 * steps : steps;
  const double loads = (is_aligned ? 4 : a_lines + b_lines) * loads_per_line;
  const double products = steps * (is_fma ? sums : sums / 4);
  const double outputs = (problem.beta.is(0) ? sums : 2 * sums) / (is_aligned ? 2.0 : 1.0);

  Costs costs{{Cost::tile, 1},
              {Cost::tile_line, is_aligned ? 4 : a_lines + b_lines},
              {Cost::load, loads},
              {Cost::output, is_aligned ? 1.5 * outputs : outputs}};
  if (is_fma) {
    costs.add(Cost::fma, problem.type == Type::f64 ? 2 * products : products);
    if (is_half) costs.add(Cost::widen_half, loads);
  } else if (is_half) {
    costs.add(Cost::half_mma, products);
  }
  const double slots_per_mma = is_half ? 4 : 16;
  return {.tile = tile,
          .transposed = transposed,
          .m = m,
          .n = n,
          .k = k,
          .row_tiles = ceil_div(m, shape.rows),
          .col_tiles = ceil_div(n, shape.cols),
          .costs = costs,
          .accesses = {1.0 * a_lines * loads_per_line, 1.0 * b_lines * loads_per_line, outputs},
          .instructions = 30 + 2 * loads + 5 * outputs + products * (is_fma ? 1 : slots_per_mma)};
}

bool can_tile(const GemmProblem& problem, Tile tile, int architecture) {
  if (!is_built(problem.type, tile)) return false;
  if (tile.unit == Unit::aligned &&
      (problem.k == 0 || (problem.m | problem.n | problem.k) % 8 != 0))
    return false;
  return tile.unit == Unit::fma || has_tensor_cores_for(problem.type, architecture);
}

bool can_access(const Tiling& tiling, Which which, const StagingOption& option) {
  if (tiles[tiling.tile].unit != Unit::aligned) return true;
  return option.lines_are_aligned &&
         (which != operand_c || option.staging.col_pitch < option.staging.row_pitch);
}

Footprint::Footprint(const Tiling& tiling, Which which) : tile_(tiles[tiling.tile]), which_(which) {
  const Divisor row_tiles(tiling.row_tiles);
  const Divisor col_tiles(tiling.col_tiles);
  for (int lane = 0; lane < warp_size; ++lane) {
    if (tile_.unit == Unit::fma) {
      // The second warp, because the first is untypical in starting where a matrix does.
      const auto [rest, tile_row] = row_tiles.divide(warp_size + lane);
      const auto [matrix, tile_col] = col_tiles.divide(rest);
      matrix_[lane] = matrix;
      row_[lane] = which == operand_b ? 0 : tile_row;
      col_[lane] = which == operand_a ? 0 : tile_col;
    } else {
      const int group = lane / 4;
      const int member = lane % 4;
      const int depth = std::min(member, tiling.k - 1);
      const int col = std::min(which == operand_b ? group : 2 * member, tiling.n - 1);
      row_[lane] = which == operand_b ? depth : std::min(group, tiling.m - 1);
      col_[lane] = which == operand_a ? depth : col;
    }
  }
}

std::array<int, warp_size> Footprint::addresses(const Staging& staging) const {
  std::array<int, warp_size> all{};
  for (int lane = 0; lane < warp_size; ++lane) {
    if (tile_.unit == Unit::aligned) {
      const bool lines_are_rows = staging.col_pitch < staging.row_pitch;
      const bool follow_k = which_ == (lines_are_rows ? operand_a : operand_b);
      const int side = which_ == operand_a ? tile_.rows : tile_.cols;
      const int swizzle = follow_k ? 0 : block_swizzle(lane / 4, staging.line_pitch, side);
      all[lane] = lane / 4 * staging.line_pitch + swizzle * vector_bytes + lane % 4 * 4;
    } else {
      all[lane] = matrix_[lane] * staging.matrix_pitch + row_[lane] * staging.row_pitch +
                  col_[lane] * staging.col_pitch;
    }
  }
  return all;
}

}  // namespace cliffless::plan
