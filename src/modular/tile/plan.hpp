// Which items of a powmod with a shared modulus go in tiles, and how.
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

  // Of a multiprocessor, for one item: in a tile, and in the kernel that takes the rest.
  double cycles = 0, other_cycles = 0;

  [[nodiscard]] std::int64_t wave() const { return std::int64_t{32} * blocks * warps; }

  /// The first of a batch. A few items after the last whole wave are sooner done without tiles.
  [[nodiscard]] std::int64_t items_among(std::int64_t count) const;
};

/// `other_cycles` are for one product of the kernel that would otherwise serve.
TilePlan plan_tiles(const ModularProblem& problem, double other_cycles, const Card& card,
                    std::size_t scratch_bytes);

}  // namespace cliffless::plan
