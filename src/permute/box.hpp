// The block tile of a permutation: a box over all the axes.
//
// It takes the input's innermost axes, so that it is loaded in long contiguous segments, and the
// output's, so that it is stored in them. A block works out where those lie once, into tables.
// Distances are in bytes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cliffless/plan.hpp"
#include "core/card.hpp"
#include "permute/permutation.hpp"
#include "support/divisor.hpp"

namespace cliffless::plan {

/// Leads from a number to a place, by its digits along some axes. Within a box, numbers are small
/// enough for a Divisor.
template <int most_axes, class Extent = Divisor>
struct AxisWalk {
  struct Place {
    std::int64_t from = 0, to = 0;
  };
  struct Axis {
    Extent extent;
    Place step;
  };

  int rank = 0;
  Axis axes[most_axes] = {};

  [[nodiscard]] CLIFFLESS_HOST_DEVICE Place at(int number) const {
    Place place;
    for (int i = 0; i < rank; ++i) {
      const auto [rest, digit] = divide(number, axes[i].extent);
      place.from += digit * axes[i].step.from;
      place.to += digit * axes[i].step.to;
      number = rest;
    }
    return place;
  }

 private:
  CLIFFLESS_HOST_DEVICE static Divisor::Result divide(int number, Divisor by) {
    return by.divide(number);
  }
  CLIFFLESS_HOST_DEVICE static Divisor::Result divide(int number, int by) {
    return {number / by, number % by};
  }
};

using BoxGrid = AxisWalk<32, int>;

/// A size that is smaller in the last box along one axis of the grid.
struct BoxSize {
  int whole = 1, at_edge = 1;
  unsigned axis = 0;  ///< as a bit

  /// `edges` has a bit for each axis along which the box is the last.
  [[nodiscard]] constexpr int given(unsigned edges) const {
    return (edges & axis) != 0 ? at_edge : whole;
  }
};

/// Has 16 bits for each word of a row. It goes on into the next rows, so that a vector needs one
/// division. And it has copies that start at later words, so that a vector's entries are aligned.
struct RowTable {
  static constexpr int copies(int word_bytes) { return std::min(16 / word_bytes, 8); }
  /// An odd number of vectors, which puts the copies in different banks.
  static constexpr int length(int row_words) { return round_up(row_words + 15, 8) | 8; }
};

/// On a GPU, loads go to shared memory and stores come from there. A CPU has no loads, and its
/// stores come from the input.
struct BoxPlan {
  static constexpr int most_axes = 16;
  static constexpr int swizzle_mask = 0x70;

  std::int64_t boxes = 1;
  BoxGrid grid = {};  ///< from the input to the output

  AxisWalk<most_axes> loads = {}, stores = {};  ///< to the start of each segment
  BoxSize load_count = {}, load_bytes = {};
  BoxSize store_count = {}, store_words = {};

  /// A stored segment is rows of `row_words`, whose sources lie `row_step` apart.
  AxisWalk<most_axes> row = {};
  Divisor row_words = {};
  std::int64_t row_step = 0;

  // Only on a GPU. See TransposePlan.
  Divisor load_vectors = {}, store_vectors = {}, longest_end = {};
  bool starts_aligned = false;
  int swizzle_shift = 3;
  /// Shared memory has the tile, the row's table, and then those of the segments.
  int tile_bytes = 0, tables_at = 0, shared_bytes = 0;
};

BoxPlan plan_box(const PermuteProblem& problem, const Card& card);
BoxPlan plan_box_on_cpu(const PermuteProblem& problem);

Plan describe(const BoxPlan& plan, const char* kernel);

}  // namespace cliffless::plan
