// Expected times of the kernels that choose their plans by other means, and of cuBLAS 13.0. They
// serve to choose between kernels.
#pragma once

#include "plan/skinny.hpp"
#include "plan/staged.hpp"
#include "plan/time_model.hpp"

namespace cliffless::plan {

Estimate<11> estimate(const GemmProblem& problem, const StagedPlan& plan, const DeviceFacts& facts);
Estimate<19, 4> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts);

/// Fitted where all sides exceed skinny_side.
Estimate<16, 6> estimate_for_cublas(const GemmProblem& problem, const DeviceFacts& facts);

/// A kernel of ours must be expected to take less than this, so that it seldom loses.
double microseconds_to_beat_cublas(const GemmProblem& problem, double cublas_microseconds);

struct SortedSides {
  explicit SortedSides(const GemmProblem& problem);

  std::int64_t shortest, middle, longest;
  double megabytes;  ///< of the largest operand
};

/// Whether cuBLAS is quicker for a product with a short side than a plan that takes `microseconds`.
bool streams_quicker_in_cublas(const GemmProblem& problem, double microseconds,
                               const DeviceFacts& facts);

}  // namespace cliffless::plan
