#pragma once

#include "modular/jobs.hpp"
#include "modular/tile/batch.hpp"
#include "modular/work.hpp"

namespace cliffless::cuda {

using ModularKernel = void (*)(modular::Work work);
using JobKernel = void (*)(modular::JobWork work);
using TileKernel = void (*)(modular::TileWork work);
using InverseKernel = void (*)(ModularProblem problem, int limbs_each);
using SieveKernel = void (*)(ModularProblem problem, modular::Candidates survivors);

/// The threads' kernels are the slowest to compile, so each length has a file of its own.
enum class ThreadLength { small, medium, large };

constexpr ThreadLength thread_length(int limbs) {
  if (limbs <= 20) return ThreadLength::small;
  return limbs <= 28 ? ThreadLength::medium : ThreadLength::large;
}

template <ThreadLength length>
ModularKernel thread_kernel_of(int limbs);

/// For one of plan::warp_limbs.
ModularKernel warp_kernel(int limbs, bool is_secret);

/// Null for limbs that have none.
JobKernel thread_job_kernel(int limbs);
JobKernel warp_job_kernel(int limbs);

/// For whole blocks of limbs.
TileKernel tile_kernel(int limbs);
InverseKernel inverse_kernel();
SieveKernel sieve_kernel(bool by_warp);

}  // namespace cliffless::cuda
