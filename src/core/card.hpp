#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace cliffless::plan {

/// The shared memory that the driver takes for each block.
inline constexpr int reserved_shared_bytes = 1024;

/// In a grid.
inline constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();

/// Along k. Kernels count them in an int, with room to look ahead.
inline constexpr std::int64_t max_steps = max_blocks - (1 << 24);

/// All that the planner knows of a GPU.
struct Card {
  /// The instruction set that kernels may use, such as 90: the card's, or the build's if older.
  int architecture = 0;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_multiprocessor = 0;
  bool has_warpgroup_products = false;  ///< only code for sm_90a does
  /// Little work gets the direct kernel, or a staged plan of its own. Only Hopper has the
  /// estimates.
  bool plans_for_latency = false;

  bool operator==(const Card&) const = default;
};

/// The blocks that share a multiprocessor: at least one, and at most the `most` that registers
/// allow.
inline int blocks_that_fit(int shared_bytes, int most, const Card& card) {
  return std::clamp(card.shared_bytes_per_multiprocessor / (shared_bytes + reserved_shared_bytes),
                    1, most);
}

/// The same card held to what sm_75 can do.
inline Card portable(Card card) {
  constexpr int turing_shared_bytes = 64 * 1024;
  card.architecture = 75;
  card.has_warpgroup_products = false;
  card.plans_for_latency = false;
  card.shared_bytes_per_block = std::min(card.shared_bytes_per_block, turing_shared_bytes);
  card.shared_bytes_per_multiprocessor =
      std::min(card.shared_bytes_per_multiprocessor, turing_shared_bytes);
  return card;
}

}  // namespace cliffless::plan
