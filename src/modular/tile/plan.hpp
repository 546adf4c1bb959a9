// Which items of a powmod go in tiles, and how.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/card.hpp"
#include "modular/problem.hpp"

namespace cliffless::plan {

/// In the one block of a multiprocessor.
inline constexpr int most_tile_warps = 12;

struct TilePlan {
  int limbs = 0;  ///< 0 for no tiles
  int blocks = 0;
  int warps = 0;
  int widest_window = 1;
  int shared_bytes = 0;
  std::size_t scratch_bytes = 0;
  /// Fewer items than this, after the last whole wave, are sooner done without tiles.
  std::int64_t least_items = 0;

  [[nodiscard]] std::int64_t wave() const { return std::int64_t{32} * blocks * warps; }
  /// The first of a batch.
  [[nodiscard]] std::int64_t items_among(std::int64_t count) const {
    if (limbs == 0) return 0;
    return count % wave() < least_items ? count - count % wave() : count;
  }
};

/// `other_cycles` is what a multiprocessor would otherwise take for one bit of one exponent.
TilePlan plan_tiles(const ModularProblem& problem, double other_cycles, const Card& card,
                    std::size_t scratch_bytes);

}  // namespace cliffless::plan
