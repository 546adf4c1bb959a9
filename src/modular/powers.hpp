// Exponentiation of residues.
#pragma once

#include "modular/residues.hpp"

namespace cliffless::modular {

/// The slots that power() needs.
CLIFFLESS_HOST_DEVICE constexpr int slots_for(int window) {
  return first_power_slot + (1 << window);
}

/// The bits at a time that take the fewest products. Short exponents are mostly sparse, as 65537
/// is.
CLIFFLESS_HOST_DEVICE constexpr int best_window(int exponent_bits) {
  int window = 1;
  while (exponent_bits > 32 && exponent_bits > (window * (window + 1)) << window) ++window;
  return window;
}

/// Reads every slot if the digit is secret.
template <class Ring>
CLIFFLESS_DEVICE auto kept_power(const Ring& ring, Limb digit, int window, bool is_secret) {
  if (!is_secret) return ring.kept(first_power_slot + static_cast<int>(digit));
  typename Ring::Number found = {};
  CLIFFLESS_ROLLED
  for (int i = 0; i < 1 << window; ++i) {
    const Limb is_it = ((digit ^ static_cast<Limb>(i)) - 1) >> 31;
    found = Ring::choose(mask_of(is_it), ring.kept(first_power_slot + i), found);
  }
  return found;
}

/// Takes the exponent in digits of equal width, so that threads with numbers of their own stay in
/// step.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number power(const Ring& ring, const Number& base, Natural exponent,
                              int widest_window, bool is_secret) {
  const int length = is_secret ? exponent.count * limb_bits : exponent.bit_length();
  const int window = best_window(length) < widest_window ? best_window(length) : widest_window;
  ring.keep(first_power_slot + 1, base);
  Number x = base;
  CLIFFLESS_ROLLED
  for (int digit = 2; digit < 1 << window; ++digit) {
    x = ring.multiply(x, ring.kept(first_power_slot + 1));
    ring.keep(first_power_slot + digit, x);
  }

  int position = length == 0 ? 0 : (length - 1) / window * window;
  x = kept_power(ring, exponent.bits(position, window), window, is_secret);
  const auto climb = ring.ladder();
  CLIFFLESS_ROLLED
  while (position > 0) {
    position -= window;
    const Limb digit = exponent.bits(position, window);
    x = climb(x, window, is_secret || digit != 0,
              [&] { return kept_power(ring, digit, window, is_secret); });
  }
  return x;
}

/// For one base and modulus: entry d of row r is base^(d·2^(r·window)). An exponentiation then
/// needs no squaring, and one product for each digit.
struct PowerTable {
  Limb* entries = nullptr;
  int window = 0;
  int rows = 0;

  template <class Ring>
  CLIFFLESS_DEVICE void fill_row(const Ring& ring, typename Ring::Number base, int row) const {
    CLIFFLESS_ROLLED
    for (int i = 0; i < row * window; ++i) base = ring.multiply(base, base);
    typename Ring::Number x = ring.one();
    CLIFFLESS_ROLLED
    for (Limb digit = 0; digit < 1U << window; ++digit) {
      Ring::store(entry<Ring>(row, digit), Ring::limbs, x);
      x = ring.multiply(x, base);
    }
  }

  template <class Ring>
  [[nodiscard]] CLIFFLESS_DEVICE auto power(const Ring& ring, Natural exponent) const {
    const auto factor = [&](int row) {
      return Ring::load({entry<Ring>(row, exponent.bits(row * window, window)), Ring::limbs});
    };
    auto x = factor(0);
    CLIFFLESS_ROLLED
    for (int row = ceil_div(exponent.bit_length(), window) - 1; row > 0; --row)
      x = ring.multiply(x, factor(row));
    return x;
  }

 private:
  template <class Ring>
  [[nodiscard]] CLIFFLESS_DEVICE Limb* entry(int row, Limb digit) const {
    return entries + ((static_cast<Limb>(row) << window) + digit) * Ring::limbs;
  }
};

}  // namespace cliffless::modular
