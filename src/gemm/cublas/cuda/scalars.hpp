// Kernels that make up for what cuBLAS lacks where alpha or beta is on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "gemm/cublas/launch.hpp"

namespace cliffless::cuda {

/// On the current device.
const float* address_of_one();

/// Puts a coefficient in device memory, in the accumulator's type for operands of `type`.
void write_scalar(void* target, const Coefficient& coefficient, Type type, cudaStream_t stream);

// cuBLAS does not always honour an alpha of 0 on the device: a NaN in a or b can reach c. These
// two go around its call, and do nothing unless alpha is 0. Where beta is 0 on the host, the second
// serves alone and `saved` is not used.

/// Keeps beta·c in `saved`, which has room for all of c's elements.
void save_if_alpha_is_zero(const GemmProblem& problem, void* saved, cudaStream_t stream);
void restore_if_alpha_is_zero(const GemmProblem& problem, void* saved, cudaStream_t stream);

}  // namespace cliffless::cuda
