#include "cuda/powmod/kernel.cuh"
#include "cuda/powmod/warp.cuh"
#include "modular/warp_arithmetic.hpp"

namespace cliffless::cuda {
namespace {

// Before Hopper, as few registers would spill.
#if __CUDA_ARCH__ >= 900
constexpr bool limits_registers = true;
#else
constexpr bool limits_registers = false;
#endif

template <int limbs>
__global__ void __launch_bounds__(plan::modular_threads,
                                  limits_registers ? plan::resident_warp_blocks(limbs) : 1)
    modular_by_warp(const __grid_constant__ modular::Work work, std::int64_t first_index) {
  extern __shared__ __align__(128) modular::Limb memory[];
  const int each = modular::warp_memory_limbs(limbs, modular::slots_for(work.widest_window, true));
  modular::Residues<modular::WarpArithmetic<Warp, limbs>> ring(
      memory + threadIdx.x / Warp::members * each, work.problem.secret_exponent);
  run_team(ring, work, first_index);
}

}  // namespace

ModularKernel warp_kernel(int limbs) {
  return kernel_among<plan::warp_limbs>(
      limbs, [](auto size) { return modular_by_warp<decltype(size)::value>; });
}

}  // namespace cliffless::cuda
