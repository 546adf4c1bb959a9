// One thread group's part of a batch.
#pragma once

#include "modular/even_modulus.hpp"
#include "modular/work.hpp"

namespace cliffless::modular {

/// The ring has been prepared for the item's modulus.
template <class Ring>
CLIFFLESS_DEVICE void compute_item(const Ring& ring, const Work& work, bool is_secret,
                                   unsigned index) {
  using Number = typename Ring::Number;
  const ModularProblem& problem = work.problem;
  const bool is_power = problem.operation == ModularOperation::powmod;
  const bool is_sum = problem.operation == ModularOperation::addmod;
  const Natural a = natural_at(problem.a, index);
  const Natural b = natural_at(problem.b, work.fills_table ? 0 : index);

  Number x;
  if (work.table.entries != nullptr && !work.fills_table) {
    x = work.table.power(ring, b);
  } else {
    x = ring.residue_of(a);
    if (work.fills_table) return work.table.fill_row(ring, x, static_cast<int>(index));
    if (is_power) {
      x = power(ring, x, b, work.widest_window, is_secret);
    } else {
      const Number y = ring.residue_of(b);
      x = is_sum ? ring.sum(x, y) : ring.multiply(x, y);
    }
  }
  x = ring.value_of(x);

  const Natural modulus = natural_at(problem.modulus, index);
  if (const int twos = modulus.trailing_zeros(); twos > 0) {
    ring.keep(first_power_slot + 1, x);  // to free its registers
    Number low;
    if (is_power) {
      low = low_power(ring, a, b, twos, is_secret);
    } else {
      const Number u = Ring::load(a), v = Ring::load(b);
      low = is_sum ? ring.add(u, v).value : ring.multiply_low(u, v);
    }
    x = join(ring, modulus, twos, ring.kept(first_power_slot + 1), low);
  }
  Ring::store(problem.result.item(index), problem.result.limbs, x);
}

/// Takes every `stride`th item from a lesser `first` on, and reports those whose modulus is zero.
/// `is_secret` repeats what the work says, so that a kernel can make it a constant.
template <class Ring, class Report>
CLIFFLESS_DEVICE void compute_items(Ring& ring, const Work& work, bool is_secret, unsigned first,
                                    unsigned stride, const Report& report_zero_modulus) {
  const ModularProblem& problem = work.problem;
  CLIFFLESS_ROLLED
  for (unsigned index = first; index < work.items; index += stride) {
    const Natural modulus = natural_at(problem.modulus, index);
    if (const int length = modulus.bit_length(); length > 0) {
      if (index < stride || !problem.modulus.is_shared()) ring.prepare(modulus, length);
      compute_item(ring, work, is_secret, index);
    } else if (!work.fills_table) {
      Ring::store(problem.result.item(index), problem.result.limbs, {});
      report_zero_modulus(index);
    }
  }
}

}  // namespace cliffless::modular
