// An even modulus is an odd one times 2^twos. The work is done modulo each, and the Chinese
// remainder theorem joins the results.
#pragma once

#include "modular/residues.hpp"

namespace cliffless::modular {

/// base^exponent, right in its lowest `twos` bits.
///
/// An odd base's powers repeat within 2^twos, and an even one's are zero from the twos-th on. So
/// only the exponent's low bits count, and whether it has higher ones.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number low_power(const Ring& ring, Natural base, Natural exponent, int twos,
                                  bool is_secret) {
  const int length = is_secret ? exponent.count * limb_bits : exponent.bit_length();
  const int low_limbs = ceil_div(twos < length ? twos : length, limb_bits);
  Limb higher = 0;
  CLIFFLESS_ROLLED
  for (int i = low_limbs; i < exponent.count; ++i) higher |= exponent.limbs[i];
  const Limb vanishes = (higher | (0U - higher)) >> 31 & ~base.limb(0);

  const Number low_base = Ring::load(base);
  Number x = Ring::small(vanishes ^ 1);
  // A squaring and a product for each bit, whatever it is.
  CLIFFLESS_ROLLED
  for (int step = 2 * low_limbs * limb_bits - 1; step >= 0; --step) {
    const Number factor =
        Ring::choose(mask_of(exponent.bits(step / 2, 1)), low_base, Ring::small(1));
    x = ring.multiply_low(x, Ring::choose(mask_of(step % 2), x, factor));
  }
  return x;
}

/// The number below the modulus that is `odd_result` modulo its odd part, and has these low bits.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number join(const Ring& ring, Natural modulus, int twos, const Number& odd_result,
                             const Number& low_result) {
  const Number odd = ring.modulus();
  const Number inverse = ring.negated_inverse(odd, Ring::lowest_limb(modulus, twos), twos);
  const Number times = ring.multiply_low(ring.subtract(odd_result, low_result).value, inverse);
  return ring.add(odd_result, ring.multiply_low(Ring::low_bits(times, twos), odd)).value;
}

}  // namespace cliffless::modular
