#pragma once

#include "modular/carry_chain.hpp"

namespace cliffless::modular {

/// A sum of rows of products, in which no row ends below an earlier one.
///
/// A product goes to a pair of registers, and pairs start at even numbers. So products at even and
/// at odd positions are summed apart.
template <int limbs>
struct RowSums {
  Limb by_parity[2][2 * limbs + 2] = {};

  /// It runs through all rows, carrying 0 between them. Given a chain for each, the compiler starts
  /// more of them at once than there are registers for carries.
  CarryChain chain = {};

  /// Adds x[first..end) · y, where x[0] · y would lie at `position`.
  CLIFFLESS_DEVICE void add_row(int position, const Array<Limb, limbs>& x, int first, int end,
                                Limb y) {
    CLIFFLESS_UNROLLED
    for (int start = first; start < first + 2; ++start) {
      if (start >= end) continue;
      Limb* sums = by_parity[(position + start) % 2] + position;
      CLIFFLESS_UNROLLED
      for (int i = 0; i < limbs; ++i) {
        if (i >= start && i < end && (i - start) % 2 == 0)
          chain.add_product(sums[i], sums[i + 1], x[i], y);
      }
      // So far this limb has had only such carries, so it cannot overflow.
      Limb& above = sums[end + (end - start) % 2];
      above = chain.add(above, 0);
    }
  }

  [[nodiscard]] CLIFFLESS_DEVICE std::uint64_t column(int i) const {
    return std::uint64_t{by_parity[0][i]} + by_parity[1][i];
  }

  [[nodiscard]] CLIFFLESS_DEVICE Array<Limb, limbs> low_half() {
    Array<Limb, limbs> sum;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sum[i] = chain.add(by_parity[0][i], by_parity[1][i]);
    return sum;
  }
};

}  // namespace cliffless::modular
