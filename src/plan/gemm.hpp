// Chooses who serves a product on a GPU.
#pragma once

#include <optional>

#include "cliffless/gemm.hpp"
#include "plan/cublas_calls.hpp"
#include "plan/staged.hpp"

namespace cliffless::plan {

enum class Kernel { staged, cublas, general };

struct GemmPlan {
  Kernel kernel = Kernel::general;
  const char* reason = "";
  StagedPlan staged{};   ///< for Kernel::staged
  CublasCalls cublas{};  ///< for Kernel::cublas
};

/// `has_cublas` is asked only if the answer matters, since it loads cuBLAS.
GemmPlan plan_gemm(const GemmProblem& problem, const DeviceFacts& facts, bool (*has_cublas)());

Plan describe(const GemmPlan& plan);

}  // namespace cliffless::plan
