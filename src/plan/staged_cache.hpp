#pragma once

#include "plan/staged.hpp"

namespace cliffless::plan {

/// plan_staged(), remembered: it takes longer than a launch. Null if there is no plan, and valid
/// until this thread's next call.
const StagedPlan* cached_plan_staged(const GemmProblem& problem, const DeviceFacts& facts);

}  // namespace cliffless::plan
