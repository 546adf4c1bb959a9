#pragma once

#include <span>

#include "gemm/skinny/plan.hpp"

namespace cliffless::cuda {

struct SkinnyArguments {
  GemmProblem problem;  ///< transposed if the plan says so
  plan::SkinnyPlan plan;
  void* partial_sums;  ///< see splits/launch.hpp
};

struct SkinnyKernels {
  void (*along_m)(SkinnyArguments);
  void (*along_k)(SkinnyArguments);
};

/// One for each of plan::skinny_tiles.
std::span<const SkinnyKernels> skinny_kernels(Type type);

}  // namespace cliffless::cuda
