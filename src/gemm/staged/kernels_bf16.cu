#include "gemm/staged/kernel.cuh"

namespace cliffless::cuda {

template <>
std::span<const StagedKernels> staged_kernels<Type::bf16>() {
  return instantiate_staged_kernels<__nv_bfloat16>();
}

}  // namespace cliffless::cuda
