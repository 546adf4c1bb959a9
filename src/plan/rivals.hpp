// Expected times of the kernels that choose their plans by other means. They serve to choose
// between kernels.
#pragma once

#include "plan/skinny.hpp"
#include "plan/staged.hpp"
#include "plan/time_model.hpp"

namespace cliffless::plan {

Estimate<19> estimate(const GemmProblem& problem, const StagedPlan& plan, const DeviceFacts& facts);
Estimate<24, 6> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts);

}  // namespace cliffless::plan
