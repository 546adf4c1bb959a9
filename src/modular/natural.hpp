#pragma once

#include <bit>
#include <type_traits>

#include "modular/words.hpp"

namespace cliffless::modular {

CLIFFLESS_DEVICE constexpr int leading_zeros(Limb limb) {
#ifdef __CUDA_ARCH__
  if (!std::is_constant_evaluated()) return __clz(static_cast<int>(limb));
#endif
  return std::countl_zero(limb);
}

/// `limb` is not zero.
CLIFFLESS_DEVICE constexpr int trailing_zeros(Limb limb) {
  return limb_bits - 1 - leading_zeros(limb & (0U - limb));
}

/// A number in memory. Every member of a thread group gets the same answers from it.
struct Natural {
  const Limb* limbs;
  int count;

  [[nodiscard]] CLIFFLESS_DEVICE Limb limb(int index) const {
    return index < count ? limbs[index] : 0;
  }

  /// `width` is below 32.
  [[nodiscard]] CLIFFLESS_DEVICE Limb bits(int first, int width) const {
    const int index = first / limb_bits;
    const std::uint64_t two = std::uint64_t{limb(index + 1)} << limb_bits | limb(index);
    return static_cast<Limb>(two >> first % limb_bits) & ((1U << width) - 1);
  }

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const {
    int used = count;
    while (used > 0 && limbs[used - 1] == 0) --used;
    return used == 0 ? 0 : used * limb_bits - leading_zeros(limbs[used - 1]);
  }

  /// The number is not zero.
  [[nodiscard]] CLIFFLESS_DEVICE int trailing_zeros() const {
    int index = 0;
    while (limbs[index] == 0) ++index;
    return index * limb_bits + modular::trailing_zeros(limbs[index]);
  }
};

}  // namespace cliffless::modular
