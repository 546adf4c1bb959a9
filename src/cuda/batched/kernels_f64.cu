#include "cuda/batched/kernel.cuh"

namespace cliffless::cuda {

template <>
std::span<const StagedKernel> staged_kernels<Type::f64>() {
  return instantiate_staged_kernels<double>();
}

}  // namespace cliffless::cuda
