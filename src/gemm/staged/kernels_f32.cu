#include "gemm/staged/kernel.cuh"

namespace cliffless::cuda {

template <>
std::span<const StagedKernels> staged_kernels<Type::f32>() {
  return instantiate_staged_kernels<float>();
}

}  // namespace cliffless::cuda
