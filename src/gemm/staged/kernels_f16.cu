#include "gemm/staged/kernel.cuh"

namespace cliffless::cuda {

template <>
std::span<const StagedKernels> staged_kernels<Type::f16>() {
  return instantiate_staged_kernels<__half>();
}

}  // namespace cliffless::cuda
