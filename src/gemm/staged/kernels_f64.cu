#include "gemm/staged/kernel.cuh"

namespace cliffless::cuda {

template <>
std::span<const StagedKernels> staged_kernels<Type::f64>() {
  return instantiate_staged_kernels<double>();
}

}  // namespace cliffless::cuda
