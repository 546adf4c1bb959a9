#include "modular/cuda/kernel.cuh"
#include "modular/cuda/warp.cuh"
#include "modular/warp_arithmetic.hpp"

namespace cliffless::cuda {
namespace {

// Before Hopper, as few registers would spill.
#if __CUDA_ARCH__ >= 900
constexpr bool limits_registers = true;
#else
constexpr bool limits_registers = false;
#endif

/// No kernel has registers for two inlined ladders.
enum class Serves { open_exponents, secret_exponents, both };

template <int limbs, Serves serves>
__global__ void __launch_bounds__(
    plan::modular_threads,
    limits_registers ? plan::resident_warp_blocks(limbs, serves == Serves::secret_exponents) : 1)
    modular_by_warp(const __grid_constant__ modular::Work work) {
  const bool is_secret =
      serves == Serves::both ? work.problem.secret_exponent : serves == Serves::secret_exponents;
  const int each = modular::warp_memory_limbs(limbs, modular::slots_for(work.widest_window, true));
  modular::Residues<modular::WarpArithmetic<Warp, limbs>> ring(threadIdx.x / Warp::members * each,
                                                               is_secret);
  run_group(ring, work, is_secret);
}

}  // namespace

ModularKernel warp_kernel(int limbs, bool is_secret) {
  return kernel_among<plan::warp_limbs>(limbs, [=]<int size>(std::integral_constant<int, size>) {
    if constexpr (size > modular::longest_inlined_product)
      return modular_by_warp<size, Serves::both>;
    else
      return is_secret ? modular_by_warp<size, Serves::secret_exponents>
                       : modular_by_warp<size, Serves::open_exponents>;
  });
}

}  // namespace cliffless::cuda
