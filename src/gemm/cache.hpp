// Remembered plans: making one takes longer than a launch.
#pragma once

#include <memory>

#include "gemm/direct/plan.hpp"
#include "gemm/gemv/plan.hpp"
#include "gemm/general/plan.hpp"
#include "gemm/skinny/plan.hpp"
#include "gemm/staged/plan.hpp"

namespace cliffless::plan {

/// Null if there is no plan.
std::shared_ptr<const StagedPlan> cached_plan_staged(const GemmProblem& problem, const Card& card);

/// Null if there is no plan.
std::shared_ptr<const DirectPlan> cached_plan_direct(const GemmProblem& problem, const Card& card);

std::shared_ptr<const SkinnyPlan> cached_plan_skinny(const GemmProblem& problem, const Card& card,
                                                     std::size_t scratch_bytes);

std::shared_ptr<const GeneralPlan> cached_plan_general(const GemmProblem& problem, const Card& card,
                                                       std::size_t scratch_bytes);

std::shared_ptr<const GemvPlan> cached_plan_gemv(const GemmProblem& problem, const Card& card,
                                                 std::size_t scratch_bytes);

}  // namespace cliffless::plan
