// What one team does of a batch.
#pragma once

#include "modular/even_modulus.hpp"
#include "modular/work.hpp"

namespace cliffless::modular {

CLIFFLESS_DEVICE constexpr Natural natural_at(const ModularInput& operand, std::int64_t index) {
  return {operand.item(index), operand.limbs};
}

/// The ring has been prepared for the item's modulus.
template <class Ring>
CLIFFLESS_DEVICE void compute_item(const Ring& ring, const Work& work, std::int64_t index) {
  using Number = typename Ring::Number;
  const ModularProblem& problem = work.problem;
  const bool is_power = problem.operation == ModularOperation::powmod;
  const Natural a = natural_at(problem.a, index);
  const Natural b = natural_at(problem.b, work.fills_table ? 0 : index);

  Number x;
  if (work.table.entries != nullptr && !work.fills_table) {
    x = work.table.power(ring, b);
  } else {
    x = ring.residue_of(a);
    if (work.fills_table) return work.table.fill_row(ring, x, static_cast<int>(index));
    x = is_power ? power(ring, x, b, work.widest_window, problem.secret_exponent)
                 : ring.multiply(x, ring.residue_of(b));
  }
  x = ring.value_of(x);

  const Natural modulus = natural_at(problem.modulus, index);
  if (const int twos = modulus.trailing_zeros(); twos > 0) {
    ring.keep(first_power_slot + 1, x);  // to free its registers
    const Number low = is_power ? low_power(ring, a, b, twos, problem.secret_exponent)
                                : ring.multiply_low(Ring::load(a), Ring::load(b));
    x = join(ring, modulus, twos, ring.kept(first_power_slot + 1), low);
  }
  Ring::store(problem.result.item(index), problem.result.limbs, x);
}

/// Takes every `stride`th item from `first` on, and reports those whose modulus is zero.
template <class Ring, class Report>
CLIFFLESS_DEVICE void compute_items(Ring& ring, const Work& work, std::int64_t first,
                                    std::int64_t stride, const Report& report_zero_modulus) {
  const ModularProblem& problem = work.problem;
  int length = 0;
  CLIFFLESS_ROLLED
  for (std::int64_t index = first; index < work.items(); index += stride) {
    if (index == first || !problem.modulus.is_shared()) {
      const Natural modulus = natural_at(problem.modulus, index);
      length = modulus.bit_length();
      if (length > 0) ring.prepare(modulus, length);
    }
    if (length > 0) {
      compute_item(ring, work, index);
    } else if (!work.fills_table) {
      Ring::store(problem.result.item(index), problem.result.limbs, {});
      report_zero_modulus(index);
    }
  }
}

}  // namespace cliffless::modular
