// Chooses among the skinny kernels' plans by their expected time.
#pragma once

#include "gemm/model.hpp"
#include "gemm/skinny/plan.hpp"

namespace cliffless::plan {

Estimate<27, 8> estimate(const GemmProblem& given, const SkinnyPlan& plan, const Card& card);

/// The plan with the least estimate. A side is at most skinny_side.
SkinnyPlan plan_skinny(const GemmProblem& given, const Card& card, std::size_t scratch_bytes);

}  // namespace cliffless::plan
