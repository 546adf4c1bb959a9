// Remembered plans: making one takes longer than a launch.
#pragma once

#include <memory>

#include "plan/direct.hpp"
#include "plan/gemv.hpp"
#include "plan/general.hpp"
#include "plan/skinny.hpp"
#include "plan/staged.hpp"

namespace cliffless::plan {

/// Null if there is no plan.
std::shared_ptr<const StagedPlan> cached_plan_staged(const GemmProblem& problem,
                                                     const DeviceFacts& facts);

/// Null if there is no plan.
std::shared_ptr<const DirectPlan> cached_plan_direct(const GemmProblem& problem,
                                                     const DeviceFacts& facts);

std::shared_ptr<const SkinnyPlan> cached_plan_skinny(const GemmProblem& problem,
                                                     const DeviceFacts& facts,
                                                     std::size_t scratch_bytes);

std::shared_ptr<const GeneralPlan> cached_plan_general(const GemmProblem& problem,
                                                       const DeviceFacts& facts,
                                                       std::size_t scratch_bytes);

std::shared_ptr<const GemvPlan> cached_plan_gemv(const GemmProblem& problem,
                                                 const DeviceFacts& facts,
                                                 std::size_t scratch_bytes);

}  // namespace cliffless::plan
