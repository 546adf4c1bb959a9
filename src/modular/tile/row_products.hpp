// Full products of a row's number on the integer multiplier, by product scanning over blocks. The
// high half replaces the number, each block of which has by then been used for the last time.
#pragma once

#include <algorithm>

#include "modular/tile/row.hpp"

namespace cliffless::modular {

/// The products of blocks that fall on one block of the result, and what the earlier ones carry.
///
/// A product goes to a pair of registers, and pairs start at even numbers. So products at even and
/// at odd positions are summed apart, and what a row of them carries out is counted apart too.
class ColumnSum {
 public:
  CLIFFLESS_DEVICE void add_product(const Block& x, const Block& y) {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) add_row(i, x, 0, y[i]);
  }

  /// Those of x·x whose two limbs differ, once each.
  CLIFFLESS_DEVICE void add_cross_products(const Block& x) {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) add_row(i, x, i + 1, x[i]);
  }

  /// Moves on to the next column.
  CLIFFLESS_DEVICE Block take() {
    ColumnSum next;
    Block done;
    CarryChain merging, carrying;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < 2 * block_limbs; ++i)
      (i < block_limbs ? done[i] : next.sums_[0][i - block_limbs]) =
          merging.add(sums_[0][i], sums_[1][i]);
    const Limb top = merging.add(carries_[block_limbs], 0);
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i)
      next.sums_[0][i] = carrying.add(next.sums_[0][i], carries_[i]);
    next.carries_[0] = carrying.add(top, 0);
    *this = next;
    return done;
  }

 private:
  /// Adds x[first..] · y, where x[0] · y would lie at `position`.
  CLIFFLESS_DEVICE void add_row(int position, const Block& x, int first, Limb y) {
    CLIFFLESS_UNROLLED
    for (int last = block_limbs - 2; last < block_limbs; ++last) {
      if (last < first) continue;
      Limb* sums = sums_[(position + last) % 2] + position;
      CarryChain chain;
      CLIFFLESS_UNROLLED
      for (int i = last % 2; i <= last; i += 2) {
        if (i >= first) chain.add_product(sums[i], sums[i + 1], x[i], y);
      }
      Limb& carried = carries_[position + last + 2 - block_limbs];
      carried = chain.add(carried, 0);
    }
  }

  Limb sums_[2][2 * block_limbs] = {};
  Limb carries_[block_limbs + 1] = {};  ///< into the upper block, and the limb above it
};

/// Unrolled, the sums need neither clearing nor moving. But more than a few products of blocks
/// would outgrow the registers and the instruction cache.
template <bool is_unrolled, class Visit>
CLIFFLESS_DEVICE void for_each_index(int first, int end, const Visit& visit) {
  if constexpr (is_unrolled) {  // NOLINT(bugprone-branch-clone): the pragmas differ
    CLIFFLESS_UNROLLED
    for (int i = first; i < end; ++i) visit(i);
  } else {
    CLIFFLESS_ROLLED
    for (int i = first; i < end; ++i) visit(i);
  }
}

/// `row` starts at the high half, here and below. The vectors of y lie `spacing` apart.
template <int blocks>
CLIFFLESS_DEVICE void multiply_row(Limb* row, const Limb* y, Limb spacing) {
  ColumnSum sum;
  for_each_index<blocks == 1>(0, 2 * blocks, [&](int column) {
    const int first = std::max(0, column - blocks + 1);
    for_each_index<blocks == 1>(first, column - first + 1, [&](int i) {
      sum.add_product(load_block(row + i * block_limbs),
                      load_block(y + (column - i) * block_limbs * spacing, spacing));
    });
    store_block(row + RowLayout{blocks}.of_product(column), sum.take());
  });
}

/// Twice the products of different limbs, and then the square of each.
template <int blocks>
CLIFFLESS_DEVICE void square_row(Limb* row) {
  const auto block = [row](int index) { return load_block(row + index * block_limbs); };
  ColumnSum sum;
  Limb below = 0, carry = 0;
  for_each_index<(blocks <= 2)>(0, 2 * blocks, [&](int column) {
    for_each_index<(blocks <= 2)>(std::max(0, column - blocks + 1), (column + 1) / 2,
                                  [&](int i) { sum.add_product(block(i), block(column - i)); });
    if (column % 2 == 0) sum.add_cross_products(block(column / 2));

    const Block half = sum.take();
    Block whole;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) {
      whole[i] = half[i] << 1 | below >> 31;
      below = half[i];
    }
    const Array<Limb, 4> limbs[] = {OneThread::load_vector(row, 2 * column),
                                    OneThread::load_vector(row, 2 * column + 1)};
    CarryChain chain;
    chain.add(carry, ~0U);
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs / 2; ++i)
      chain.add_product(whole[2 * i], whole[2 * i + 1], limbs[i / 4][i % 4], limbs[i / 4][i % 4]);
    carry = chain.add(0, 0);
    store_block(row + RowLayout{blocks}.of_product(column), whole);
  });
}

}  // namespace cliffless::modular
