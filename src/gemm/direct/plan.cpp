#include "gemm/direct/plan.hpp"

#include <fmt/format.h>

#include <limits>

namespace cliffless::plan {

bool has_simple_addresses(const GemmProblem& problem) {
  const auto fits = [&](const Operand& x, double rows, double cols) {
    constexpr int overhang = 4;  // of the lanes, past the end of k
    const double elements =
        (rows + overhang) * std::abs(x.row_stride) + (cols + overhang) * std::abs(x.col_stride);
    return elements * problem.bytes_of(x) <= std::numeric_limits<int>::max();
  };
  return problem.batch.dims <= 1 && fits(problem.a, problem.m, problem.k) &&
         fits(problem.b, problem.k, problem.n) && fits(problem.c, 0, 0);
}

std::string describe(const DirectPlan& plan) {
  const Tile tile = direct_tiles[plan.tile];
  return fmt::format(
      "a block takes {} tiles of {}x{}; sliced-K: {}; blocks of a cluster: {}; split-K: {}",
      plan.tiles_per_block, tile.rows, tile.cols, plan.k_slices, plan.cluster_blocks,
      plan.k_splits);
}

}  // namespace cliffless::plan
