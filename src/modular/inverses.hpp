// One item of an invmod.
#pragma once

#include "modular/euclid.hpp"
#include "modular/problem.hpp"

namespace cliffless::modular {

/// `memory` has Euclid's memory_digits(). False if the item has no inverse, or a modulus of zero.
template <class Digit>
CLIFFLESS_DEVICE bool invert_item(const ModularProblem& problem, std::int64_t index,
                                  Digit* memory) {
  const Natural value = natural_at(problem.a, index), modulus = natural_at(problem.modulus, index);
  Limb* result = problem.result.item(index);
  const bool has_modulus = modulus.bit_length() > 0;
  bool inverts = has_modulus;
  if (problem.signed_exponent) {
    const Magnitude exponent(natural_at(problem.b, index), true);
    inverts = inverts && exponent.is_negative() && problem.result.limbs > 0;
    const int limbs = index == 0 || !problem.b.is_shared() ? problem.magnitudes.limbs : 0;
    for (int i = 0; i < limbs; ++i) problem.magnitudes.item(index)[i] = exponent.limb(i);
  }
  if (inverts) return Euclid<Digit>(memory, value, modulus).invert(result, problem.result.limbs);
  for (int i = 0; i < problem.result.limbs; ++i) result[i] = has_modulus ? value.limb(i) : 0;
  return has_modulus;
}

}  // namespace cliffless::modular
