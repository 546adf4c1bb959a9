#include "modular/cuda/kernel.cuh"

namespace cliffless::cuda {
namespace {

__device__ constexpr modular::TrialPrimes primes = modular::trial_primes();

/// Each member of a candidate's thread group tries primes of its own.
template <int members>
__global__ void __launch_bounds__(plan::modular_threads)
    modular_sieve(const __grid_constant__ ModularProblem problem, modular::Candidates survivors) {
  const unsigned index = own_group<members>(), member = threadIdx.x % members;
  if (index >= problem.count) return;
  constexpr int each = members == 1 ? 4 : 1;
  const auto finds_factor = [member](modular::Natural x, int first) {
    const bool found = modular::has_factor_among<each>(x, &primes[first + member]);
    return members == 1 ? found : __any_sync(~0U, found) != 0;
  };
  // A warp of single threads goes on for as long as any of them does.
  constexpr float depth = members == 1 ? 0.5F : 1.0F;
  const modular::Primality found =
      modular::sieve(natural_at(problem.modulus, index), depth, members * each, finds_factor);
  if (member != 0) return;
  if (found == modular::Primality::undecided) return append(survivors, index);
  for (int i = 0; i < problem.result.limbs; ++i)
    problem.result.item(index)[i] = i == 0 && found == modular::Primality::prime ? 1 : 0;
}

}  // namespace

SieveKernel sieve_kernel(bool by_warp) { return by_warp ? modular_sieve<32> : modular_sieve<1>; }

}  // namespace cliffless::cuda
