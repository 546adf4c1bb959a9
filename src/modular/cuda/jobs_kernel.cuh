#pragma once

#include "modular/cuda/kernel.cuh"
#include "modular/jobs.hpp"

namespace cliffless::cuda {

template <class Ring>
__device__ __forceinline__ void run_job(Ring& ring, const modular::JobWork& work) {
  constexpr int members = Ring::ThreadGroup::members;
  const ModularProblem& problem = work.problem;
  const unsigned first = own_group<members>(), stride = all_groups<members>();
  if (work.job == modular::Job::pieces) {
    modular::compute_pieces(ring, problem, work.widest_window,
                            {first, static_cast<unsigned>(problem.count), stride},
                            [&](std::int64_t index) { report_failure(problem, index); });
  } else if (work.job != modular::Job::tile_constants) {
#pragma unroll 1
    for (unsigned i = first; i < *work.candidates.count; i += stride) {
      const unsigned index = work.candidates.indices[i];
      const modular::Primality found = modular::test_candidate(ring, problem, work.job, index);
      if (found == modular::Primality::undecided && threadIdx.x % members == 0)
        append(work.survivors, index);
    }
  } else if constexpr (members > 1) {
    const modular::Natural modulus = natural_at(problem.modulus, 0);
    if (first >= problem.count || modulus.limbs[0] % 2 == 0) return;
    ring.prepare(modulus, modulus.bit_length());
    work.tile_constants.compute(ring, static_cast<int>(first));
  }
}

}  // namespace cliffless::cuda
