#pragma once

#include "cuda/runtime/device.hpp"
#include "plan/cublas_calls.hpp"

namespace cliffless::cuda {

/// Loads cuBLAS, the first time.
bool has_cublas();

void cublas_gemm(const GemmProblem& problem, const plan::CublasCalls& calls, const Device& device,
                 const cliffless_context_options& context);

}  // namespace cliffless::cuda
