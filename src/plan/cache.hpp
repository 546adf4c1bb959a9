// Remembered plans: making one takes longer than a launch. Each is valid until this thread's next
// call of the same function.
#pragma once

#include "plan/direct.hpp"
#include "plan/gemv.hpp"
#include "plan/general.hpp"
#include "plan/skinny.hpp"
#include "plan/staged.hpp"

namespace cliffless::plan {

/// Null if there is no plan.
const StagedPlan* cached_plan_staged(const GemmProblem& problem, const DeviceFacts& facts);

/// Null if there is no plan.
const DirectPlan* cached_plan_direct(const GemmProblem& problem, const DeviceFacts& facts);

const SkinnyPlan& cached_plan_skinny(const GemmProblem& problem, const DeviceFacts& facts,
                                     std::size_t scratch_bytes);

const GeneralPlan& cached_plan_general(const GemmProblem& problem, const DeviceFacts& facts,
                                       std::size_t scratch_bytes);

const GemvPlan& cached_plan_gemv(const GemmProblem& problem, const DeviceFacts& facts,
                                 std::size_t scratch_bytes);

}  // namespace cliffless::plan
