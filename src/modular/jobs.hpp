// One thread group's part of the work that needs residues, and is not in batch.hpp.
// It has kernels of its own, since those of powmod have no register to spare.
#pragma once

#include "modular/primality.hpp"
#include "modular/products.hpp"
#include "modular/tile/ring.hpp"

namespace cliffless::modular {

enum class Job { pieces, strong_tests, lucas_tests, tile_constants };

/// The indices of the candidates that are still undecided, in any order.
struct Candidates {
  unsigned* count = nullptr;
  unsigned* indices = nullptr;
};

/// What one launch does.
struct JobWork {
  ModularProblem problem;
  Job job = Job::pieces;
  int widest_window = 1;
  Candidates candidates = {}, survivors = {};
  TileConstants tile_constants = {};
};

struct Items {
  unsigned first, end, stride;
};

/// Reports the segments that have no product.
template <class Ring, class Report>
CLIFFLESS_DEVICE void compute_pieces(Ring& ring, const ModularProblem& step, int widest_window,
                                     Items items, const Report& report) {
  bool is_prepared = false;
  CLIFFLESS_ROLLED
  for (unsigned item = items.first; item < items.end; item += items.stride) {
    const PieceTerms terms(step, item);
    if (terms.segment() < 0) continue;
    const Natural modulus = natural_at(step.modulus, terms.segment());
    typename Ring::Number product = {};
    if (const int length = modulus.bit_length();
        length > 0 && step.terms.segments.is_in_order(terms.segment())) {
      if (!is_prepared) ring.prepare(modulus, length);
      is_prepared = step.modulus.is_shared();
      product = product_of_piece(ring, terms, modulus, widest_window);
    } else {
      report(terms.segment());
    }
    Ring::store(step.result.item(item), step.result.limbs, product);
  }
}

/// Writes the verdict on a candidate, unless it has passed the first of the two tests.
template <class Ring>
CLIFFLESS_DEVICE Primality test_candidate(Ring& ring, const ModularProblem& problem, Job job,
                                          std::int64_t index) {
  const Natural n = natural_at(problem.modulus, index);
  ring.prepare(n, n.bit_length());
  if (job == Job::strong_tests && is_strong_probable_prime_to_base_2(ring, n))
    return Primality::undecided;
  const bool is_prime = job == Job::lucas_tests && is_lucas_probable_prime(ring, n);
  Ring::store(problem.result.item(index), problem.result.limbs, Ring::small(is_prime ? 1 : 0));
  return is_prime ? Primality::prime : Primality::composite;
}

}  // namespace cliffless::modular
