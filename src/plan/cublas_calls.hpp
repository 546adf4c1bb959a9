// Whether a product can be put to cuBLAS, and how.
#pragma once

#include <cstdint>

#include "plan/problem.hpp"

namespace cliffless::plan {

/// The most matrices in one call: cuBLAS has left the last of 65,536 products unwritten.
inline constexpr std::int64_t cublas_max_batch = 65535;

struct CublasCalls {
  const char* obstacle = nullptr;  ///< why cuBLAS cannot take the product; null if it can
  bool transposed = false;         ///< the calls are for transposed(problem)
  int batch_dim = 0;  ///< cuBLAS steps along this batch dimension, the host along the rest
};

CublasCalls plan_cublas_calls(const GemmProblem& problem, std::size_t scratch_bytes);

}  // namespace cliffless::plan
