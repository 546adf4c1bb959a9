// All that planners know of a GPU: what it can do, and how fast.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/type_traits.hpp"

namespace cliffless::plan {

/// The shared memory that the driver takes for each block.
inline constexpr int reserved_shared_bytes = 1024;

/// In a grid.
inline constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();

/// Along k. Kernels count them in an int, with room to look ahead.
inline constexpr std::int64_t max_steps = max_blocks - (1 << 24);

/// The most that one of our kernels takes, unless it splits.
inline constexpr std::size_t max_scratch_bytes = std::size_t{24} << 20;

/// Peaks, as the card states them.
struct Rates {
  double bytes_per_microsecond = 0;
  double cycles_per_microsecond = 0;
  double f32_fmas = 0;  ///< in a cycle of one multiprocessor
  double f64_fmas = 0;
};

struct Card {
  /// The PTX target of our kernels, such as 90: the card's, or the build's if that is older.
  int instruction_set = 0;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_multiprocessor = 0;
  Rates rates = {};
  bool has_warpgroup_products = false;  ///< only code for sm_90a does

  [[nodiscard]] constexpr bool has_bulk_copies() const { return instruction_set >= 90; }

  /// Consumer cards, and some for data centres too, have a thirtieth of that or less.
  [[nodiscard]] constexpr bool has_quick_f64() const {
    return 4 * rates.f64_fmas >= rates.f32_fmas;
  }

  /// Whether our kernels multiply the type on tensor cores.
  [[nodiscard]] constexpr bool has_mma_for(Type type) const {
    if (traits_of(type).mma == Mma::f64) return instruction_set >= 80 && has_quick_f64();
    return instruction_set >= (type == Type::bf16 ? 80 : 75);
  }
};

/// The blocks that share a multiprocessor: at least one, and at most the `most` that registers
/// allow.
inline int blocks_that_fit(int shared_bytes, int most, const Card& card) {
  return std::clamp(card.shared_bytes_per_multiprocessor / (shared_bytes + reserved_shared_bytes),
                    1, most);
}

/// The same card held to what sm_75 can do.
constexpr Card portable(Card card) {
  constexpr int turing_shared_bytes = 64 * 1024;
  card.instruction_set = 75;
  card.has_warpgroup_products = false;
  card.shared_bytes_per_block = std::min(card.shared_bytes_per_block, turing_shared_bytes);
  card.shared_bytes_per_multiprocessor =
      std::min(card.shared_bytes_per_multiprocessor, turing_shared_bytes);
  return card;
}

}  // namespace cliffless::plan
