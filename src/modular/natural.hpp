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

/// `bits` is not zero.
CLIFFLESS_DEVICE constexpr int highest_bit(std::uint64_t bits) {
  const auto high = static_cast<Limb>(bits >> limb_bits);
  return high != 0 ? 63 - leading_zeros(high) : 31 - leading_zeros(static_cast<Limb>(bits));
}

/// `width` is below 32.
template <class Limbs>
CLIFFLESS_DEVICE constexpr Limb bits_of(const Limbs& x, int first, int width) {
  const int index = first / limb_bits;
  const std::uint64_t two = std::uint64_t{x.limb(index + 1)} << limb_bits | x.limb(index);
  return static_cast<Limb>(two >> first % limb_bits) & ((1U << width) - 1);
}

template <class Limbs>
CLIFFLESS_DEVICE constexpr int bit_length_of(const Limbs& x, int count) {
  while (count > 0 && x.limb(count - 1) == 0) --count;
  return count == 0 ? 0 : count * limb_bits - leading_zeros(x.limb(count - 1));
}

/// A number in memory. Every member of a thread group gets the same answers from it.
struct Natural {
  const Limb* limbs;
  int count;

  [[nodiscard]] CLIFFLESS_DEVICE constexpr Limb limb(int index) const {
    return index < count ? limbs[index] : 0;
  }

  [[nodiscard]] CLIFFLESS_DEVICE Limb bits(int first, int width) const {
    return bits_of(*this, first, width);
  }

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const { return bit_length_of(*this, count); }

  /// The number is not zero.
  [[nodiscard]] CLIFFLESS_DEVICE int trailing_zeros() const {
    int index = 0;
    while (limbs[index] == 0) ++index;
    return index * limb_bits + modular::trailing_zeros(limbs[index]);
  }
};

/// The absolute value of a number that may be in two's complement.
class Magnitude {
 public:
  CLIFFLESS_DEVICE Magnitude(Natural x, bool is_signed) : x_(x), lowest_set_(x.count) {
    if (is_signed && x.count > 0 && x.limbs[x.count - 1] >> 31 != 0)
      lowest_set_ = x.trailing_zeros() / limb_bits;
  }

  [[nodiscard]] CLIFFLESS_DEVICE bool is_negative() const { return lowest_set_ < x_.count; }

  [[nodiscard]] CLIFFLESS_DEVICE Limb limb(int index) const {
    if (index >= x_.count || index < lowest_set_) return x_.limb(index);
    return ~x_.limbs[index] + (index == lowest_set_ ? 1 : 0);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Limb bits(int first, int width) const {
    return bits_of(*this, first, width);
  }

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const { return bit_length_of(*this, x_.count); }

 private:
  Natural x_;
  int lowest_set_;  ///< the first limb that negation changes
};

}  // namespace cliffless::modular
