// Exponentiation of residues.
#pragma once

#include "modular/digits.hpp"
#include "modular/residues.hpp"

namespace cliffless::modular {

/// The slots that power() needs for tables of 2^window powers.
constexpr int slots_for(int window, bool is_warp) {
  return first_power_slot + (1 << window) + (is_warp ? 1 : 0);
}

/// Reads every slot if the digit is secret.
template <class Ring>
CLIFFLESS_DEVICE auto kept_power(const Ring& ring, Limb digit, int window, bool is_secret) {
  if (!is_secret) return ring.kept(first_power_slot + static_cast<int>(digit));
  typename Ring::Number found = {};
  CLIFFLESS_ROLLED
  for (int i = 0; i < 1 << window; ++i)
    found = Ring::choose(mask_if_equal(digit, i), ring.kept(first_power_slot + i), found);
  return found;
}

/// Keeps base, base·step, base·step² and so on, in the slots after that of 1.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE void keep_powers(const Ring& ring, Number base, bool odd_ones, int count) {
  ring.keep(first_power_slot + 1, base);
  // The step waits in the last slot, which is filled last.
  if (count > 1) ring.keep(first_power_slot + count, odd_ones ? ring.multiply(base, base) : base);
  CLIFFLESS_ROLLED
  for (int i = 2; i <= count; ++i) {
    base = ring.multiply(base, ring.kept(first_power_slot + count));
    ring.keep(first_power_slot + i, base);
  }
}

template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number power_by_odd_digits(const Ring& ring, const Number& base, Natural exponent,
                                            int widest_window) {
  const int length = exponent.bit_length();
  const int best = best_window(length) - 1;
  const int window = best < widest_window ? best : widest_window;
  keep_powers(ring, base, true, 1 << window);
  const auto power_of = [&](Digit digit) {
    return ring.kept(first_power_slot + static_cast<int>((digit.value + 1) / 2));
  };

  OddDigits digits(exponent, length);
  Number x = power_of(digits.take(window + 1));
  auto climb = ring.guessing_ladder();
  CLIFFLESS_ROLLED
  while (digits.any_left()) {
    const Digit digit = digits.take(window + 1);
    x = climb(x, digit.width, digit.value != 0, [&] { return power_of(digit); });
  }
  return x;
}

/// Digits have equal widths if they are secret, and where threads with exponents of their own have
/// to stay in step.
template <class Ring, class Exponent, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number power(const Ring& ring, const Number& base, Exponent exponent,
                              int widest_window, bool is_secret) {
  if constexpr (Ring::ThreadGroup::members > 1) {
    if (!is_secret) return power_by_odd_digits(ring, base, exponent, widest_window);
  }
  const int length = is_secret ? exponent.count * limb_bits : exponent.bit_length();
  const int best = best_window(length);
  const int window = best < widest_window ? best : widest_window;
  keep_powers(ring, base, false, (1 << window) - 1);
  const auto power_of = [&](const auto& digit) {
    return kept_power(ring, digit.value, window, is_secret);
  };

  Digits<Exponent> digits(exponent, length);
  Number x = power_of(digits.take_first(window));
  auto climb = ring.ladder();
  CLIFFLESS_ROLLED
  while (digits.any_left()) {
    const auto digit = digits.take(window);
    x = climb(x, digit.width, is_secret || digit.value != 0, [&] { return power_of(digit); });
  }
  return x;
}

struct ShortExponent {
  Limb value;

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const { return limb_bits - leading_zeros(value); }
  [[nodiscard]] CLIFFLESS_DEVICE Limb bits(int first, int width) const {
    return value >> first & ((1U << width) - 1);
  }
};

/// A doubling takes the place of each product, so it needs no table.
template <class Ring, class Exponent, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number power_of_two(const Ring& ring, const Exponent& exponent) {
  auto climb = [&] {
    if constexpr (Ring::ThreadGroup::members > 1)
      return ring.guessing_ladder();
    else
      return ring.ladder();
  }();
  Number x = ring.one();
  CLIFFLESS_ROLLED
  for (int bit = exponent.bit_length() - 1; bit >= 0; --bit) {
    const bool doubles = exponent.bits(bit, 1) != 0;
    x = climb(x, 1, false, [] { return Number{}; });
    if (doubles) x = ring.sum(x, x);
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
