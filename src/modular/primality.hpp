// The two halves of the Baillie-PSW test, for an odd n that trial division has left undecided. The
// ring has been prepared for n.
#pragma once

#include "modular/powers.hpp"
#include "modular/trial_division.hpp"

namespace cliffless::modular {

/// n ± 1 = odd·2^twos.
struct OddPart {
  Natural n;
  int twos = 1;

  CLIFFLESS_DEVICE OddPart(Natural of, bool adds_one) : n(of) {
    while (n.bits(twos, 1) == (adds_one ? 1 : 0)) ++twos;
  }

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const {
    return std::max(n.bit_length() - twos, 1);
  }
  [[nodiscard]] CLIFFLESS_DEVICE Limb bits(int first, int width) const {
    return n.bits(twos + first, width) | (first == 0 ? 1 : 0);
  }
};

/// Miller and Rabin's test. x is the base to the odd part of n − 1.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE bool is_strong_probable_prime(const Ring& ring, const OddPart& below, Number x) {
  if (ring.is_zero(ring.difference(x, ring.one()))) return true;
  CLIFFLESS_ROLLED
  for (int left = below.twos; !ring.is_zero(ring.sum(x, ring.one())); x = ring.multiply(x, x)) {
    if (--left == 0) return false;
  }
  return true;
}

template <class Ring>
CLIFFLESS_DEVICE bool is_strong_probable_prime_to_base_2(const Ring& ring, Natural n) {
  const OddPart below(n, false);
  return is_strong_probable_prime(ring, below, power_of_two(ring, below));
}

/// The least P from 3 on for which P² − 4 is no square modulo n, or 0 if n proves to be composite.
CLIFFLESS_DEVICE Limb lucas_parameter(Natural n) {
  // A square has none. But the only squares known to pass the strong test have a factor of 1,093 or
  // 3,511, which this meets. By Bach's bound, any other n has one long before the end.
  CLIFFLESS_ROLLED
  for (Limb p = 3; p < 1U << 30; ++p) {
    const int symbol = jacobi_symbol(p - 2, n) * jacobi_symbol(p + 2, n);
    if (symbol <= 0) return symbol < 0 ? p : 0;
  }
  return 0;
}

/// The extra strong test, whose Q is 1. It needs only the sequence V, at two products a bit.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE bool is_lucas_probable_prime(const Ring& ring, Natural n) {
  const Limb parameter = lucas_parameter(n);
  if (parameter == 0) return false;
  enum { p = first_power_slot + 1, two, between };
  ring.keep(p, ring.residue_of(parameter));
  ring.keep(two, ring.residue_of(2));
  const auto less = [&](const Number& x, int slot) { return ring.difference(x, ring.kept(slot)); };
  const auto plus = [&](const Number& x, int slot) { return ring.sum(x, ring.kept(slot)); };
  const auto doubled = [&](const Number& v) { return less(ring.multiply(v, v), two); };

  const OddPart above(n, true);
  Number v = ring.kept(two), next = ring.kept(p);  // of k and of k + 1
  CLIFFLESS_ROLLED
  for (int bit = above.bit_length() - 1; bit >= 0; --bit) {
    const Limb is_set = mask_of(above.bits(bit, 1));
    ring.keep(between, less(ring.multiply(v, next), p));
    const Number even = doubled(Ring::choose(is_set, next, v));
    v = Ring::choose(is_set, ring.kept(between), even);
    next = Ring::choose(is_set, even, ring.kept(between));
  }
  // Where V is ±2, U is zero if the next V is ±P.
  if (ring.is_zero(less(v, two)) && ring.is_zero(less(next, p))) return true;
  if (ring.is_zero(plus(v, two)) && ring.is_zero(plus(next, p))) return true;
  CLIFFLESS_ROLLED
  for (int left = above.twos - 1; left > 0; --left, v = doubled(v)) {
    if (ring.is_zero(v)) return true;
  }
  return false;
}

}  // namespace cliffless::modular
