#pragma once

#include "modular/cuda/kernel.cuh"
#include "modular/thread_arithmetic.hpp"

namespace cliffless::cuda {

template <int limbs>
__global__ void __launch_bounds__(plan::modular_threads, 1)
    modular_by_thread(const __grid_constant__ modular::Work work) {
  extern __shared__ modular::Limb slots[];
  modular::Residues<modular::ThreadArithmetic<limbs, plan::modular_threads>> ring(slots +
                                                                                  threadIdx.x);
  run_group(ring, work, work.problem.secret_exponent);
}

template <ThreadLength length>
ModularKernel thread_kernel_of(int limbs) {
  return kernel_among<plan::thread_limbs>(limbs, []<int size>(std::integral_constant<int, size>) {
    ModularKernel kernel = nullptr;
    if constexpr (thread_length(size) == length) kernel = modular_by_thread<size>;
    return kernel;
  });
}

}  // namespace cliffless::cuda
