// Chooses among the skinny kernels' plans by their expected time.
#pragma once

#include "plan/skinny.hpp"
#include "plan/time_model.hpp"

namespace cliffless::plan {

Estimate<27, 8> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts);

/// The plan with the least estimate. A side is at most skinny_side.
SkinnyPlan plan_skinny(const GemmProblem& given, const DeviceFacts& facts,
                       std::size_t scratch_bytes);

}  // namespace cliffless::plan
