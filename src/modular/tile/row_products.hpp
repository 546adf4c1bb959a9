// Full products of a row's number on the integer multiplier, by product scanning over blocks. The
// high half replaces the number, each block of which has by then been used for the last time.
#pragma once

#include <algorithm>

#include "modular/row_sums.hpp"
#include "modular/tile/row.hpp"

namespace cliffless::modular {

/// The products of blocks that fall on one block of the result, and what the earlier ones carry.
class ColumnSum {
 public:
  CLIFFLESS_DEVICE void add_product(const Block& x, const Block& y) {
    add([&](RowSums<block_limbs>& sums, int i) { sums.add_row(i, x, 0, block_limbs, y[i]); });
  }

  /// Those of x·x whose two limbs differ, once each.
  CLIFFLESS_DEVICE void add_cross_products(const Block& x) {
    add([&](RowSums<block_limbs>& sums, int i) { sums.add_row(i, x, i + 1, block_limbs, x[i]); });
  }

  /// Moves on to the next column.
  CLIFFLESS_DEVICE Block take() {
    const Block done = low_;
    low_ = high_;
    high_ = {top_};
    top_ = 0;
    return done;
  }

 private:
  template <class AddRow>
  CLIFFLESS_DEVICE void add(const AddRow& add_row) {
    RowSums<block_limbs> sums;
    auto& [even, odd] = sums.by_parity;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) even[i] = low_[i];
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) add_row(sums, i);

    low_ = sums.low_half();
    Block high;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i)
      high[i] = sums.chain.add(even[block_limbs + i], odd[block_limbs + i]);
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) high_[i] = chain.add(high_[i], high[i]);
    top_ = chain.add(top_, 0);
  }

  Block low_ = {}, high_ = {};
  Limb top_ = 0;
};

/// The vectors of y lie `spacing` apart.
CLIFFLESS_DEVICE void multiply_row(Limb* row, RowLayout layout, const Limb* y, Limb spacing) {
  ColumnSum sum;
  CLIFFLESS_ROLLED
  for (int column = 0; column < 2 * layout.blocks; ++column) {
    const int first = std::max(0, column - layout.blocks + 1);
    CLIFFLESS_ROLLED
    for (int i = first; i <= column - first; ++i) {
      sum.add_product(load_block(row + i * block_limbs),
                      load_block(y + (column - i) * block_limbs * spacing, spacing));
    }
    store_block(row + layout.of_product(column), sum.take());
  }
}

/// Twice the products of different limbs, and then the square of each.
CLIFFLESS_DEVICE void square_row(Limb* row, RowLayout layout) {
  const auto block = [row](int index) { return load_block(row + index * block_limbs); };
  ColumnSum sum;
  Limb below = 0, carry = 0;
  CLIFFLESS_ROLLED
  for (int column = 0; column < 2 * layout.blocks; ++column) {
    CLIFFLESS_ROLLED
    for (int i = std::max(0, column - layout.blocks + 1); 2 * i < column; ++i)
      sum.add_product(block(i), block(column - i));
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
    store_block(row + layout.of_product(column), whole);
  }
}

}  // namespace cliffless::modular
