#include "modular/cuda/kernel.cuh"
#include "modular/inverses.hpp"

namespace cliffless::cuda {
namespace {

__global__ void __launch_bounds__(32)
    modular_inverses(const __grid_constant__ ModularProblem problem, int limbs_each) {
  extern __shared__ modular::Limb memory[];
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= problem.count) return;
  if (!modular::invert_item(problem, index, memory + threadIdx.x * limbs_each))
    report_failure(problem, index);
}

}  // namespace

InverseKernel inverse_kernel() { return modular_inverses; }

}  // namespace cliffless::cuda
