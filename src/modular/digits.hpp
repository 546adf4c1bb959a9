// Cuts an exponent into digits, from the top.
#pragma once

#include "modular/natural.hpp"

namespace cliffless::modular {

/// The bits at a time that take the fewest products, for digits of equal width. Short exponents are
/// mostly sparse, as 65537 is.
constexpr int best_window(int exponent_bits) {
  int window = 1;
  while (exponent_bits > 32 && exponent_bits > (window * (window + 1)) << window) ++window;
  return window;
}

struct Digit {
  int width;
  Limb value;
};

class Digits {
 public:
  CLIFFLESS_DEVICE Digits(Natural exponent, int length) : exponent_(exponent), left_(length) {}

  [[nodiscard]] CLIFFLESS_DEVICE bool any_left() const { return left_ > 0; }

  CLIFFLESS_DEVICE Digit take(int width) {
    left_ -= width;
    return {width, exponent_.bits(left_, width)};
  }

  /// What is over, so that the rest are all `window` wide.
  CLIFFLESS_DEVICE Digit take_first(int window) {
    return take(left_ == 0 ? 0 : (left_ - 1) % window + 1);
  }

  /// Some zeros, and then an odd number of at most `window` bits, or nothing. These need half the
  /// table that digits of equal width do, and are fewer.
  CLIFFLESS_DEVICE Digit take_odd(int window) {
    const int seen = left_ < 24 ? left_ : 24;
    const Limb next = exponent_.bits(left_ - seen, seen);
    const int beyond = limb_bits - leading_zeros(next) - window;
    const Limb digit = beyond > 0 ? next >> beyond << beyond : next;
    const int unused = digit == 0 ? 0 : trailing_zeros(digit);
    left_ -= seen - unused;
    return {seen - unused, digit >> unused};
  }

 private:
  Natural exponent_;
  int left_;
};

}  // namespace cliffless::modular
