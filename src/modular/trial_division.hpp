// Division of a long number by short ones.
#pragma once

#include <algorithm>
#include <array>

#include "modular/natural.hpp"

namespace cliffless::modular {

/// Trial division settles every number below this, if it tries the primes below its root.
inline constexpr Limb sieved_below = 1 << 16;
inline constexpr int fewest_trial_primes = 64;
inline constexpr int most_trial_primes = 3488;

using TrialPrimes = std::array<std::uint16_t, most_trial_primes>;

/// From 3 on.
constexpr TrialPrimes trial_primes() {
  constexpr int bound = 1 << 15;
  bool is_composite[bound / 2] = {};
  TrialPrimes primes = {};
  for (int number = 3, found = 0; found < most_trial_primes; number += 2) {
    if (is_composite[number / 2]) continue;
    primes[found++] = static_cast<std::uint16_t>(number);
    for (int multiple = number * number; multiple < bound; multiple += 2 * number)
      is_composite[multiple / 2] = true;
  }
  return primes;
}

/// For each odd divisor d, the c from 0 to d for which x ≡ −c·2^(32·x.count). Clearing the limbs
/// from the bottom, as Hensel did, takes no division.
template <int count>
CLIFFLESS_DEVICE Array<Limb, count> hensel_remainders(Natural x,
                                                      const Array<Limb, count>& divisors) {
  Array<Limb, count> inverses, carries = {};
  CLIFFLESS_UNROLLED
  for (int j = 0; j < count; ++j) inverses[j] = 0U - negated_inverse_of(divisors[j]);
  for (int i = 0; i < x.count; ++i) {
    CLIFFLESS_UNROLLED
    for (int j = 0; j < count; ++j) {
      const Limb quotient = (x.limbs[i] - carries[j]) * inverses[j];
      carries[j] = OneThread::multiply_add(quotient, divisors[j], {carries[j], 0}).high;
    }
  }
  return carries;
}

/// Whether one of `count` odd primes divides x, and is not x itself.
template <int count>
CLIFFLESS_DEVICE bool has_factor_among(Natural x, const std::uint16_t* primes) {
  Array<Limb, count> divisors;
  CLIFFLESS_UNROLLED
  for (int j = 0; j < count; ++j) divisors[j] = primes[j];
  const Array<Limb, count> remainders = hensel_remainders(x, divisors);
  bool found = false;
  CLIFFLESS_UNROLLED
  for (int j = 0; j < count; ++j) {
    const bool is_itself = x.count == 1 && x.limbs[0] == divisors[j];
    found = found || (!is_itself && (remainders[j] == 0 || remainders[j] == divisors[j]));
  }
  return found;
}

enum class Primality { composite, prime, undecided };

/// `finds_factor(x, first)` tries `step` primes from that index on. Longer numbers repay more of
/// them: `primes` for each limb squared.
template <class FindsFactor>
CLIFFLESS_DEVICE Primality sieve(Natural x, float primes, int step,
                                 const FindsFactor& finds_factor) {
  const int length = x.bit_length();
  if (length < 2 || x.limbs[0] % 2 == 0)
    return length == 2 && x.limbs[0] == 2 ? Primality::prime : Primality::composite;
  x.count = (length + limb_bits - 1) / limb_bits;
  const int end = std::clamp(static_cast<int>(primes * static_cast<float>(x.count * x.count)),
                             +fewest_trial_primes, +most_trial_primes);
  CLIFFLESS_ROLLED
  for (int first = 0; first + step <= end; first += step) {
    if (finds_factor(x, first)) return Primality::composite;
  }
  return x.count == 1 && x.limbs[0] < sieved_below ? Primality::prime : Primality::undecided;
}

/// (a / n) for an odd n and a positive a below 2³¹.
CLIFFLESS_DEVICE int jacobi_symbol(Limb a, Natural n) {
  int sign = 1;
  Limb b = n.limbs[0];
  for (bool is_long = true; a != 0; is_long = false) {
    const int twos = trailing_zeros(a);
    a >>= twos;
    if (twos % 2 == 1 && (b % 8 == 3 || b % 8 == 5)) sign = -sign;
    if (a % 4 == 3 && b % 4 == 3) sign = -sign;
    // Hensel's power of two is a square, so it leaves the symbol as it is.
    const Limb remainder = (is_long ? a - hensel_remainders<1>(n, {a})[0] : b) % a;
    b = a;
    a = remainder;
  }
  return b == 1 ? sign : 0;
}

}  // namespace cliffless::modular
