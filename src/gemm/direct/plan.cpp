#include "gemm/direct/plan.hpp"

#include <fmt/format.h>

namespace cliffless::plan {

std::string describe(const DirectPlan& plan) {
  const Tile tile = direct_tiles[plan.tile];
  return fmt::format("a block takes {} tiles of {}x{}; sliced-K: {}", plan.tiles_per_block,
                     tile.rows, tile.cols, plan.k_slices);
}

}  // namespace cliffless::plan
